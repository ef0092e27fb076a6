#include "driver/options/GccFlags.h"

#include <algorithm>

namespace cf::driver {
namespace {

// clang refuses these or warns of them, and no program's meaning depends on
// them. Each name stands for its forms with `no-` and with a value. Any other
// flag that clang lacks stays an error.

/// After -f: the passes of gcc's optimiser.
constexpr std::string_view GccPasses =
    "aggressive-loop-optimizations align-jumps align-labels allocation-dce "
    "allow-store-data-races auto-inc-dec bit-tests branch-count-reg "
    "branch-probabilities branch-target-* caller-saves code-hoisting "
    "combine-stack-adjustments compare-elim conserve-stack cprop-registers "
    "crossjumping cse-* dce declone-ctor-dtor default-inline defer-pop "
    "delayed-branch delete-dead-exceptions devirtualize devirtualize-at-ltrans "
    "dse early-inlining expensive-optimizations float-store "
    "fold-simple-inlines forward-propagate fp-int-builtin-inexact function-cse "
    "gcse* graphite* guess-branch-probability hoist-adjacent-loads "
    "if-conversion* indirect-inlining inline-atomics "
    "inline-functions-called-once inline-limit inline-small-functions ipa-* "
    "ira-* isolate-erroneous-paths-* ivopts keep-inline-functions "
    "keep-static-functions lifetime-dse limit-function-alignment "
    "live-range-shrinkage loop-* lra-remat lto-compression-level "
    "lto-odr-type-merging lto-partition merge-constants modulo-sched* "
    "move-loop-* nothrow-opt optimize-strlen partial-inlining peel-loops "
    "peephole* predictive-commoning prefetch-loop-arrays printf-return-value "
    "profile-correction profile-partial-training profile-reorder-functions "
    "profile-values ree rename-registers reorder-blocks* reorder-functions "
    "rerun-* reschedule-* sched* section-anchors sel-sched-* "
    "selective-scheduling* shrink-wrap* simd-cost-model split-ivs-in-unroller "
    "split-loops split-paths split-wide-types* ssa-* stack-reuse stdarg-opt "
    "store-merging strength-reduce thread-jumps toplevel-reorder tracer tree-* "
    "unconstrained-commons unit-at-a-time unroll-all-loops "
    "unsafe-loop-optimizations unswitch-loops use-linker-plugin "
    "variable-expansion-in-unroller vect-cost-model version-loops-for-strides "
    "vpt web whole-program";

/// After -f: its messages, reports and debug information.
constexpr std::string_view GccReports =
    "analyzer* callgraph-info canonical-system-headers checking compare-debug* "
    "concepts-diagnostics-depth diagnostics-column-* "
    "diagnostics-generate-patch diagnostics-path-format "
    "diagnostics-plain-output diagnostics-show-caret diagnostics-show-cwe "
    "diagnostics-show-labels diagnostics-urls dump-* elide-type "
    "emit-class-debug-always emit-struct-debug-* large-source-files "
    "mem-report* merge-debug-strings opt-info* pch-deps pretty-templates "
    "profile-abs-path report-bug track-macro-expansion var-tracking* "
    "working-directory";

/// After -f: what clang allows or does in any case.
constexpr std::string_view GccLanguage =
    "abi-compat-version abi-version concepts concepts-ts constexpr-cache-depth "
    "constexpr-loop-limit enforce-eh-specs ext-numeric-literals "
    "extern-tls-init gnu-unique implicit-inline-templates new-inheriting-ctors "
    "new-ttp-matching nonansi-builtins signaling-nans "
    "strict-volatile-bitfields strong-eval-order sync-libcalls trampolines";

/// After -m.
constexpr std::string_view GccTuning =
    "8bit-idiv accumulate-outgoing-args align-data align-stringops "
    "avx256-split-* branch-cost cld fancy-math-387 fused-madd hle "
    "inline-stringops-dynamically memcpy-strategy memset-strategy move-max "
    "mwait prefer-avx128 push-args store-max stringop-strategy stv tune-ctrl "
    "veclibabi";

/// After -g.
constexpr std::string_view GccDebugging =
    "as-loc* describe-dies inline-points statement-frontiers "
    "variable-location-views";

/// clang's -Wall and -Wextra have these, and gcc's have nothing like them. With
/// -Werror they would fail a build that is clean under nvcc.
constexpr std::string_view OnlyClangWarns =
    "braced-scalar-init cast-function-type-mismatch "
    "deprecated-copy-with-user-provided-copy ignored-reference-qualifiers "
    "inconsistent-missing-override mismatched-tags missing-braces "
    "null-pointer-subtraction overloaded-virtual self-assign "
    "sometimes-uninitialized unneeded-internal-declaration "
    "unused-const-variable unused-lambda-capture unused-private-field "
    "vla-cxx-extension";

bool onlyTunesGcc(std::string_view Flag) {
  if (Flag.size() < 3)
    return false;
  std::string_view Name = Flag.substr(2, Flag.find('=') - 2);
  if (Name.starts_with("no-"))
    Name.remove_prefix(3);
  if (Flag.starts_with("-f"))
    return (isAmong(Name, GccPasses) &&
            !isAmong(Name, "tree-vectorize tree-slp-vectorize")) ||
           isAmong(Name, GccReports) || isAmong(Name, GccLanguage);
  if (Flag.starts_with("-m"))
    return isAmong(Name, GccTuning) || Flag == "-mtune=intel";
  return Flag.starts_with("-g") && isAmong(Name, GccDebugging);
}

} // namespace

Arguments fromGcc(const std::string &Flag) {
  if (onlyTunesGcc(Flag))
    return {};
  if (Flag == "-mabm")
    return {"-mlzcnt", "-mpopcnt"};
  if (Flag.starts_with("-fconstexpr-ops-limit="))
    return {
        fmt::format("-fconstexpr-steps={}",
                    std::min<uint64_t>(
                        parseCount(Flag.substr(Flag.find('=') + 1)).value_or(0),
                        INT32_MAX))};
  if (Flag == "-Ofast")
    return {Flag, "-Wno-deprecated-ofast"};
  return {Flag};
}

Arguments withGccsWarnings(const Arguments &Flags, const Arguments &Earlier) {
  const auto IsGroup = [](const std::string &Flag) {
    return isAmong(Flag, "-Wall -Wextra -W");
  };
  Arguments Words;
  std::ranges::copy_if(Flags, std::back_inserter(Words), IsGroup);
  if (Words.empty())
    return Flags;
  for (std::string_view Name : split(OnlyClangWarns, ' '))
    Words.push_back(fmt::format("-Wno-{}", Name));
  std::ranges::copy_if(
      Earlier, std::back_inserter(Words),
      [](const std::string &Flag) { return Flag.starts_with("-Wno-"); });
  std::ranges::remove_copy_if(Flags, std::back_inserter(Words), IsGroup);
  return Words;
}

bool changesSource(std::string_view Flag) {
  // Instruction sets, such as -mfma and -mno-avx512f.
  if (Flag.starts_with("-m") && Flag.find('=') == std::string_view::npos)
    return !isAmong(Flag, "-m16 -m32 -m64 -mx32 -mllvm -mlong-double-*");
  // Warnings are turned off on both sides, but on only for the host.
  return isAmong(
      Flag,
      "-D -U -I -isystem -include -imacros -iquote -idirafter -nostdinc* -Wp,* "
      "-dM -dD -Wno-* -w -fopenmp -fopenmp=* -fno-openmp -pthread "
      "-march=* -fno-rtti -fno-exceptions -fsigned-char -funsigned-char "
      "-fno-signed-char -fno-unsigned-char -fpermissive "
      "-fshort-* -fpack-struct* -fms-extensions -fchar8_t -fno-char8_t "
      "-fcoroutines -fconstexpr-* -fno-operator-names -faligned-new* "
      "-fsized-deallocation -fno-sized-deallocation -fmacro-prefix-map=* "
      "-ffile-prefix-map=* -fdebug-prefix-map=* -stdlib=* --gcc-* --sysroot");
}

} // namespace cf::driver
