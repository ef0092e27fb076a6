// The options that start with --cf-, and the text of --help.

#include "driver/options/Options.h"

namespace cf::driver {

const char *const HelpText = R"(usage: clang_cf++ [OPTION...] FILE...

Compiles CUDA, C++ and C with clang, and builds a profiler into the program.
Run the program, then `counterflow report`. It takes clang's options and nvcc's.

  --cf-cpu             Run the kernels on the CPU; the program needs no GPU.
  --cf-plain           Make the same build without the profiler.
  --cf-embed-source    Put the text of the source files into the program.
  --cf-probe=FILE.cu   Put this probe's hooks into the kernels.
  --cf-defaults=WHOSE  Follow `nvcc` or `clang` where they differ (exact sqrtf,
                       the reach of -g). By default nvcc, unless the line has
                       CUDA options of clang's and none of nvcc's.
  --cf-cuda-path=DIR   Use this CUDA toolkit.
  --cf-arch=LIST       Build for these GPUs (sm_90, native), and not for those
                       that the rest of the line asks for.
  --cf-make-toolkit=DIR
                       Make a stand-in for the toolkit, for build files that
                       run DIR/bin/nvcc or link DIR/lib64's runtime with gcc.
  --cf-print           Print the commands instead of running them.
  --cf-link-flags      Print the flags with which another compiler links our
                       objects into a program that profiles itself.
  --version            Print the versions of Counterflow, clang and CUDA.

Without -O, device code is optimised. Without an architecture, it is built for
this machine's GPU, or else for the toolkit's oldest. PTX is embedded.

CF_FLAGS holds options to add to every command line. CF_CUDA_PATH and CF_CLANG
name another toolkit and another clang++.
)";

static void setDefaults(State &S, const Use &U) {
  if (!isAmong(U.Value, "clang nvcc"))
    throw Error("--cf-defaults takes clang or nvcc, not '" + U.Value + "'");
  S.Defaults = U.Value == "clang" ? Dialect::Clang : Dialect::Nvcc;
}

static void setProbe(State &S, const Use &U) {
  if (!S.Probe.empty() && S.Probe != U.Value)
    throw Error("--cf-probe takes one probe; let " + S.Probe + " include " +
                U.Value);
  S.Probe = U.Value;
}

// clang-format off
static constexpr Option OwnTable[] = {
  {"--cf-cpu", Flag, [](State &S, const Use &) { S.Cpu = true; }},
  {"--cf-plain", Flag, [](State &S, const Use &) { S.Plain = true; }},
  {"--cf-embed-source", Flag, [](State &S, const Use &) { S.EmbedSource = true; }},
  {"--cf-print -### -dryrun --dryrun", Flag, [](State &S, const Use &) { S.PrintOnly = true; }},
  {"--cf-probe", Value, setProbe},
  {"--cf-defaults", Value, setDefaults},
  {"--cf-cuda-path", Value, [](State &S, const Use &U) { S.CudaPath = U.Value; }},
  {"--cf-arch", Value, [](State &S, const Use &U) { S.OnlyArchitectures = splitCommas(U.Value); }},
  {"--cf-make-toolkit", Value, [](State &S, const Use &U) { S.want(Goal::StandIn); S.Output = U.Value; }},
  {"--cf-link-flags", Flag, want<Goal::LinkFlags>},
  {"--cf-doctor", Flag, want<Goal::Doctor>},
  {"--cf-*", Flag, [](State &, const Use &U) {
     throw Error("unknown option " + U.Name + "; --help lists those that start with --cf-"); }},
};
// clang-format on

std::span<const Option> ownOptions() { return OwnTable; }

} // namespace cf::driver
