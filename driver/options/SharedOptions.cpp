// The options that clang and nvcc share, and clang's general ones
// whose value or destination the driver has to know.

#include "driver/options/GccFlags.h"
#include "driver/options/Options.h"

#include <algorithm>
#include <cctype>

namespace cf::driver {
namespace {

void forward(State &S, const Use &U) { S.flags() += U.Words; }

/// Only the compilations that load the plugin know its options.
void addLlvmOption(State &S, const Use &U) {
  (U.Value.starts_with("-cf-") ? S.Listing : S.flags()) += U.Words;
}

/// clang takes these only with one dash, and with `=`.
void forwardJoined(State &S, const Use &U) {
  S.flags().push_back(U.Name.substr(U.Name.starts_with("--")) + "=" + U.Value);
}

void forwardToLinker(State &S, const Use &U) { S.addLinkerFlags(U.Words); }

Arguments forClang(const State &S, const std::string &Flag) {
  return S.Defaults == Dialect::Nvcc ? fromGcc(Flag) : Arguments{Flag};
}

void forwardToHost(State &S, const Use &U) {
  S.Host += U.Words.size() == 1 ? forClang(S, U.Words[0]) : U.Words;
}

/// nvcc reads these values as comma lists; clang does not.
Arguments listItems(const State &S, const Use &U) {
  if (S.Defaults == Dialect::Nvcc && S.Scope == Side::Both)
    return splitCommas(U.Value);
  return {U.Value};
}

bool isMacroDefinition(std::string_view Text) {
  std::string_view Name = Text.substr(0, Text.find('='));
  return !Name.empty() && !std::isdigit(static_cast<unsigned char>(Name[0])) &&
         std::ranges::all_of(
             Name, [](unsigned char C) { return std::isalnum(C) || C == '_'; });
}

/// `-DA=1,B` is two macros to nvcc, but `-DSIZES=1,2` or `-DF(a,b)=a` can only
/// mean one.
void addMacros(State &S, const Use &U, const std::string &Flag) {
  Arguments Macros = listItems(S, U);
  if (U.Value.find_first_of("(\"'<{") != std::string::npos ||
      !std::ranges::all_of(Macros, isMacroDefinition))
    Macros = {U.Value.find("\\,") == std::string::npos ? U.Value
                                                       : join(Macros, ",")};
  for (const std::string &Macro : Macros)
    S.flags().push_back(Flag + Macro);
}

void addPaths(State &S, const Use &U, const std::string &Flag) {
  for (const std::string &Path : listItems(S, U))
    S.flags() += {Flag, Path};
}

void addLibraries(State &S, const Use &U, const std::string &Flag) {
  for (const std::string &Item : listItems(S, U))
    S.addLinkerFlags({Flag + Item});
}

void addLinkerOptions(State &S, const Use &U) {
  Arguments Words = {U.Value};
  if (S.Defaults == Dialect::Nvcc && !U.Value.starts_with('/'))
    Words = splitQuoted(U.Value, ", \t");
  for (const std::string &Word : Words)
    S.addLinkerFlags({"-Xlinker", Word});
}

/// nvcc's -O is for the host alone.
void setLevel(State &S, const Use &U) {
  if (S.Scope != Side::Device)
    S.Host += forClang(S, "-O" + U.Value);
  if (S.Scope == Side::Device || (S.Scope == Side::Both && S.LevelSetsDevice))
    S.DeviceLevel = U.Value.empty() ? "1" : U.Value;
}

/// nvcc's -g is for the host alone.
void setDebug(State &S, const Use &U) {
  std::string Flag = U.Name == "--debug" ? "-g" : U.Name;
  if (S.Scope != Side::Device)
    S.Host += forClang(S, Flag);
  if (S.Scope == Side::Host ||
      (S.Scope == Side::Both && S.Defaults == Dialect::Nvcc))
    return;
  if (isAmong(Flag, "-g0 -ggdb0")) {
    S.DebugFlag = false;
    S.DeviceDebug = DebugInfo::None;
  } else if (isAmong(Flag, "-g1 -ggdb1 -gmlt -gline-*")) {
    S.DebugFlag = false;
    S.DeviceDebug = DebugInfo::Lines;
  } else if (isAmong(Flag, "-g -g2 -g3 -ggdb* -gdwarf* -glldb -gfull")) {
    S.DebugFlag = true;
  }
}

void setLanguage(State &S, const Use &U) {
  S.Language = U.Value == "cu" ? "cuda" : U.Value == "none" ? "" : U.Value;
  // nvcc's -x also reaches back to the files before it.
  if (U.Value == "cu" || S.SurelyNvcc)
    for (Input &In : S.Inputs)
      if (In.isSource() && !S.Language.empty())
        In.Language = S.Language;
}

void setStandard(State &S, const Use &U) {
  bool ForCxx = U.Value.find("++") != std::string::npos;
  (ForCxx ? S.Cxx : S.C).push_back("-std=" + U.Value);
}

void addDependencyFlag(State &S, const Use &U) {
  S.DependencyFlags.push_back(U.Name);
}

/// `-Wp,-MD,FILE`
void addPreprocessorDependencies(State &S, const Use &U) {
  const Arguments Parts = splitCommas(U.Name);
  S.DependencyFlags.push_back(Parts[1]);
  if (Parts.size() > 2)
    S.DependencyFile = Parts[2];
}

// clang-format off
constexpr Option SharedTable[] = {
  // What to make.
  {"-h -help --help", Flag, want<Goal::Help>},
  {"-V --version", Flag, want<Goal::Version>},
  {"-c --compile", Flag, want<Goal::Object>},
  {"-S", Flag, want<Goal::Assembly>},
  {"-E --preprocess", Flag, want<Goal::Preprocess>},
  {"-fsyntax-only", Flag, want<Goal::Check>},
  {"-o --output-file --output", Attached, [](State &S, const Use &U) { S.Output = U.Value; }},
  {"-x --x", Attached, setLanguage},
  {"-v --verbose", Flag, [](State &S, const Use &) { S.Verbose = true; }},
  {"-save-temps --save-temps -save-temps=* -keep --keep", Flag, [](State &S, const Use &) { S.Keep = true; }},

  // Dependency files.
  {"-M -MM", Flag, [](State &S, const Use &U) { S.want(Goal::Dependencies); addDependencyFlag(S, U); }},
  {"-MD -MMD -MP -MG", Flag, addDependencyFlag},
  {"-MF --dependency-output", Attached, [](State &S, const Use &U) { S.DependencyFile = U.Value; }},
  {"-MT --dependency-target-name", Attached, [](State &S, const Use &U) { S.DependencyTargets += {"-MT", U.Value}; }},
  {"-MQ", Attached, [](State &S, const Use &U) { S.DependencyTargets += {"-MQ", U.Value}; }},
  {"-MJ --serialize-diagnostics", Value, forwardToHost},
  {"-Wp,-MD,* -Wp,-MMD,*", Flag, addPreprocessorDependencies},

  // Compiling.
  {"-D --define-macro", Attached, [](State &S, const Use &U) { addMacros(S, U, "-D"); }},
  {"-U --undefine-macro", Attached, [](State &S, const Use &U) { addMacros(S, U, "-U"); }},
  {"-I --include-path", Attached, [](State &S, const Use &U) { addPaths(S, U, "-I"); }},
  {"-isystem --system-include", Attached, [](State &S, const Use &U) { addPaths(S, U, "-isystem"); }},
  {"-include --pre-include", Value, [](State &S, const Use &U) { addPaths(S, U, "-include"); }},
  {"-std --std", Value, setStandard},
  {"-ftemplate-depth --ftemplate-depth -ftemplate-backtrace-limit --ftemplate-backtrace-limit -frandom-seed "
   "--frandom-seed", Value, forwardJoined},
  {"-O --optimize", Level, setLevel},
  {"-g --debug -g0 -g1 -g2 -g3 -gc* -gd* -gf* -gg* -gl* -gm* -gn* -gp* -gr* -gs* -gz*", Flag, setDebug},
  {"-pg --profile", Flag, [](State &S, const Use &) { S.Host.push_back("-pg"); }},
  {"--coverage -fprofile-* -fcoverage-* -ftest-coverage -fsanitize* -fno-sanitize* -flto* -fno-lto "
   "-ffat-lto-objects -fno-fat-lto-objects -fstack-* -fcf-protection* -fopenmp-simd -Wa,*", Flag, forwardToHost},
  {"-Xassembler", Value, forwardToHost},
  {"-mllvm", Value, addLlvmOption},
  {"-Xclang -Xpreprocessor -iquote -idirafter -imacros -include-pch -iprefix -iwithprefix "
   "-iwithprefixbefore -isysroot -isystem-after -cxx-isystem --sysroot -target --target -resource-dir "
   "--param --config -B -F --gcc-toolchain --gcc-install-dir", Value, forward},
  {"-Xarch_host", Value, [](State &S, const Use &U) { S.readScoped(Side::Host, {U.Value}); }},

  // Linking.
  {"-l --library", Attached, [](State &S, const Use &U) { addLibraries(S, U, "-l"); }},
  {"-L --library-path", Attached, [](State &S, const Use &U) { addLibraries(S, U, "-L"); }},
  {"-Xlinker --linker-options", Value, addLinkerOptions},
  {"-shared --shared", Flag, [](State &S, const Use &) { S.addLinkerFlags({"-shared"}); }},
  {"-r --relocatable-link", Flag, [](State &S, const Use &) { S.PartialLink = true; }},
  {"-Wl,* -static -static-* -shared-* -pie -no-pie -rdynamic -s -nostdlib -nostdlib++ -nodefaultlibs "
   "-nostartfiles -fuse-ld=* --ld-path=*", Flag, forwardToLinker},
  {"-u -z -T -rpath", Value, forwardToLinker},
};
// clang-format on

} // namespace

std::span<const Option> sharedOptions() { return SharedTable; }

} // namespace cf::driver
