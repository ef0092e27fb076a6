// The options that only nvcc takes. Any of them marks a line as nvcc's. Each is
// translated, has nothing to do under clang, or is named as unsupported.

#include "driver/options/Options.h"

#include <algorithm>

namespace cf::driver {
namespace {

template <bool Request::*Member> void enable(State &S, const Use &) {
  S.*Member = true;
}

template <std::string Request::*Member> void assign(State &S, const Use &U) {
  S.*Member = U.Value;
}

/// nvcc hands these values to a shell, after turning commas into spaces.
Arguments toolArguments(const Use &U) { return splitQuoted(U.Value, ", \t"); }

template <Arguments Request::*Member> void append(State &S, const Use &U) {
  S.*Member += toolArguments(U);
}

/// The position of the value among Choices.
size_t choice(const Use &U, const Arguments &Choices) {
  auto Found = std::ranges::find(Choices, U.Value);
  if (Found == Choices.end())
    throw Error(fmt::format("{} takes {}, not '{}'", U.Name,
                            join(Choices, " or "), U.Value));
  return Found - Choices.begin();
}

template <auto Member> void setBoolean(State &S, const Use &U) {
  S.*Member = choice(U, {"true", "false"}) == 0;
}

void warnAndIgnore(State &S, const Use &U) {
  S.Warnings.push_back("ignoring " + U.Name +
                       ": clang has no such option, and the program's meaning "
                       "does not depend on it");
}

void refuse(State &, const Use &U) {
  throw Error("nvcc's option " + U.Name + " is not supported");
}

void addHostCompilerOptions(State &S, const Use &U) {
  // Build files forget that nvcc splits `-Wl,a,b` too, and never mean it to.
  bool OneWord = isAmong(U.Value, "-Wl,* -Wa,* -Wp,*");
  S.readScoped(Side::Host, OneWord ? splitQuoted(U.Value) : toolArguments(U));
}

void addPtxasOptions(State &S, const Use &U) {
  S.Ptxas += toolArguments(U);
  // A watching twin is compiled without these, so its PTX must forbid fusion.
  if (const std::string All = join(S.Ptxas, "=");
      All.find("-fmad=false") != std::string::npos)
    S.FuseMultiplyAdd = false;
}

/// `arch=compute_80,code=sm_80`, `...,code=[sm_80,compute_80]`, or with quotes.
void generateCode(State &S, const Use &U) {
  std::string Text = U.Value;
  std::erase_if(Text, [](char C) {
    return std::string_view("[]\"'\\ ").find(C) != std::string_view::npos;
  });
  Arguments Ptx, Code;
  Arguments *List = nullptr;
  for (std::string Item : splitCommas(Text)) {
    if (isAmong(Item, "arch=* code=*")) {
      List = Item.starts_with("arch=") ? &Ptx : &Code;
      Item.erase(0, Item.find('=') + 1);
    }
    if (!List)
      break;
    List->push_back(Item);
  }
  if (Ptx.size() != 1 || Code.empty())
    throw Error(U.Name + " takes arch=compute_NN,code=sm_NN, not '" + U.Value +
                "'");
  S.Images.push_back(describeImage(Ptx[0], Code));
}

void setDefaultStream(State &S, const Use &U) {
  if (choice(U, {"per-thread", "legacy", "null"}) == 0)
    S.Common.push_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
}

void makeWarningsErrors(State &S, const Use &U) {
  for (const std::string &Kind : splitCommas(U.Value)) {
    if (Kind == "all-warnings")
      S.Cuda.push_back("-Werror");
    else if (isAmong(Kind, "reorder deprecated-declarations"))
      S.Cuda.push_back("-Werror=" + Kind);
    else if (Kind == "cross-execution-space-call")
      S.Cuda.push_back("-fplugin-arg-counterflow-refuse-host-calls");
    else
      warnAndIgnore(S, {nullptr, "-Werror " + Kind, "", {}});
  }
}

/// Build files ask for this file, but hardly ever compile it.
void translateToHostCode(State &S, const Use &U) {
  S.want(Goal::Preprocess);
  S.Sides = Side::Host;
  S.PreprocessedSuffix = ".cpp.ii";
  S.Warnings.push_back(U.Name + " writes the preprocessed host side only; "
                                "unlike nvcc's file, it holds no device code");
}

void setCudart(State &S, const Use &U) {
  constexpr Cudart Kinds[] = {Cudart::Static, Cudart::Shared, Cudart::None};
  S.CudaRuntime = Kinds[choice(U, {"static", "shared", "none"})];
}

// clang-format off
constexpr Option NvccTable[] = {
  // What to make.
  {"-link --link", Flag, want<Goal::Link>},
  {"-run --run", Flag, want<Goal::Run>},
  {"-lib --lib", Flag, want<Goal::Archive>},
  {"-dlink --device-link", Flag, want<Goal::DeviceLink>},
  {"-dc --device-c", Flag, [](State &S, const Use &) { S.want(Goal::Object); S.Relocatable = true; }},
  {"-dw --device-w", Flag, [](State &S, const Use &) { S.want(Goal::Object); S.Relocatable = false; }},
  {"-ptx --ptx", Flag, want<Goal::Ptx>},
  {"-cubin --cubin", Flag, want<Goal::Cubin>},
  {"-fatbin --fatbin", Flag, want<Goal::Fatbin>},
  {"-cuda --cuda", Flag, translateToHostCode},
  {"-fdevice-syntax-only --fdevice-syntax-only", Flag, want<Goal::Check>},
  {"-code-ls --list-gpu-code", Flag, want<Goal::ListRealArchitectures>},
  {"-arch-ls --list-gpu-arch", Flag, want<Goal::ListVirtualArchitectures>},
  {"--generate-dependencies", Flag, [](State &S, const Use &) { S.readScoped(S.Scope, {"-M"}); }},
  {"--generate-nonsystem-dependencies", Flag, [](State &S, const Use &) { S.readScoped(S.Scope, {"-MM"}); }},
  {"--generate-dependencies-with-compile", Flag, [](State &S, const Use &) { S.DependencyFlags.push_back("-MD"); }},
  {"--generate-nonsystem-dependencies-with-compile", Flag, [](State &S, const Use &) { S.DependencyFlags.push_back("-MMD"); }},
  {"--generate-dependency-targets", Flag, [](State &S, const Use &) { S.DependencyFlags.push_back("-MP"); }},
  {"-odir --output-directory", Value, assign<&Request::OutputFolder>},
  {"-keep-dir --keep-dir", Value, assign<&Request::KeepFolder>},

  // Architectures.
  {"-arch --gpu-architecture", Value, assign<&Request::GpuArchitecture>},
  {"-code --gpu-code", Value, append<&Request::GpuCode>},
  {"-gencode --generate-code", Value, generateCode},
  {"-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets", Flag,
   [](State &S, const Use &) { S.WarnOfDroppedArchitectures = false; }},

  // Device code.
  {"-rdc --relocatable-device-code", Value, setBoolean<&Request::Relocatable>},
  {"-use_fast_math --use_fast_math -use-fast-math --use-fast-math", Flag, enable<&Request::FastMath>},
  {"-ftz --ftz", Value, setBoolean<&Request::FlushDenormals>},
  {"-prec-div --prec-div", Value, setBoolean<&Request::ExactDivision>},
  {"-prec-sqrt --prec-sqrt", Value, setBoolean<&Request::ExactSqrt>},
  {"-fmad --fmad", Value, setBoolean<&Request::FuseMultiplyAdd>},
  {"-maxrregcount --maxrregcount", Value, [](State &S, const Use &U) { S.Ptxas += {"--maxrregcount", U.Value}; }},
  {"-res-usage --resource-usage", Flag, [](State &S, const Use &) { S.Ptxas.push_back("-v"); }},
  {"-G --device-debug", Flag, [](State &S, const Use &) { S.DeviceDebug = DebugInfo::Full; }},
  {"-dopt --dopt", Value, [](State &S, const Use &U) { choice(U, {"on"}); S.OptimizeDespiteDebug = true; }},
  {"-lineinfo --generate-line-info", Flag,
   [](State &S, const Use &) { S.DeviceDebug = std::max(S.DeviceDebug, DebugInfo::Lines); }},
  {"-default-stream --default-stream", Value, setDefaultStream},

  // The language. clang always allows the first two; programs test the macros.
  {"-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda", Flag,
   [](State &S, const Use &) { S.Cuda.push_back("-D__CUDACC_EXTENDED_LAMBDA__"); }},
  {"-expt-relaxed-constexpr --expt-relaxed-constexpr", Flag,
   [](State &S, const Use &) { S.Cuda.push_back("-D__CUDACC_RELAXED_CONSTEXPR__"); }},
  {"-noeh --no-exceptions", Flag, [](State &S, const Use &) { S.Cxx.push_back("-fno-exceptions"); }},
  {"-m --machine", Value, [](State &, const Use &U) { choice(U, {"64"}); }},

  // Warnings.
  {"-Werror --Werror", WarningKinds, makeWarningsErrors},
  {"--disable-warnings", Flag, [](State &S, const Use &) { S.Common.push_back("-w"); }},
  {"--Wreorder --Wno-deprecated-declarations", Flag, [](State &S, const Use &U) { S.Cxx.push_back(U.Name.substr(1)); }},

  // Other tools.
  {"-ccbin --compiler-bindir", Value, assign<&Request::HostCompiler>},
  {"-arbin --archiver-binary", Value, assign<&Request::ArchiverProgram>},
  {"-Xcompiler --compiler-options", Value, addHostCompilerOptions},
  {"-Xptxas --ptxas-options", Value, addPtxasOptions},
  {"-Xnvlink --nvlink-options", Value, append<&Request::Nvlink>},
  {"-Xfatbin --fatbin-options", Value, append<&Request::Fatbinary>},
  {"-Xarchive --archive-options", Value, append<&Request::Archiver>},
  {"-run-args --run-args", Value, append<&Request::RunArguments>},

  // Linking.
  {"-cudart --cudart", Value, setCudart},
  {"-cudadevrt --cudadevrt", Value, [](State &S, const Use &U) { S.LinkDeviceRuntime = choice(U, {"static", "none"}) == 0; }},
  {"-nodlink --no-device-link", Flag, enable<&Request::NoDeviceLink>},

  // These steer nvcc's own machinery or messages, or ask for what holds anyway.
  {"--m64 -forward-unknown-* --forward-unknown-* -allow-unsupported-compiler --allow-unsupported-compiler "
   "-objtemp --objdir-as-tempdir -noprof --dont-use-profile -use-local-env --use-local-env -no-compress "
   "--no-compress -err-no --display-error-number -no-err-no --no-display-error-number -jobserver --jobserver "
   "--no-align-double -nohdinitlist --no-host-device-initializer-list -nohdmoveforward "
   "--no-host-device-move-forward -Wext-lambda-captures-this --Wext-lambda-captures-this", Flag, nothingToDo},
  {"-t --threads", Attached, nothingToDo},
  {"-split-compile --split-compile -split-compile-extended --split-compile-extended -Xcudafe --cudafe-options "
   "-diag-suppress --diag-suppress -diag-warn --diag-warn -brief-diag --brief-diagnostics -compress-mode "
   "--compress-mode -static-global-template-stub --static-global-template-stub "
   "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility -idp --input-drive-prefix -ddp "
   "--dependency-drive-prefix -dp --drive-prefix", Value, nothingToDo},

  // Tuning and reports that clang lacks.
  {"-dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto -restrict --restrict -src-in-ptx --source-in-ptx "
   "-extra-device-vectorization --extra-device-vectorization -Wdefault-stream-launch --Wdefault-stream-launch "
   "-Wmissing-launch-bounds --Wmissing-launch-bounds", Flag, warnAndIgnore},
  {"-Ofc --Ofast-compile -opt-info --optimization-info -jtd --jump-table-density -diag-error --diag-error -time "
   "--time -fdevice-time-trace --fdevice-time-trace -Xcicc --cicc-options", Value, warnAndIgnore},

  {"-optix-ir --optix-ir -ltoir --ltoir -clean --clean-targets -ewp --extensible-whole-program "
   "-astoolspatch --compile-as-tools-patch -reloc-ptx --relocatable-ptx -keep-device-functions "
   "--keep-device-functions -aug-hls --augment-host-linker-script -force-cl-env-setup --force-cl-env-setup "
   "-deviceemu --device-emulation -m32", Flag, refuse},
  {"-e --entries -ldir --libdevice-directory -target-dir --target-directory -qpp-config --qpp-config -hls "
   "--host-linker-script -device-stack-protector --device-stack-protector -sanitize --sanitize", Value, refuse},
};
// clang-format on

} // namespace

std::span<const Option> nvccOptions() { return NvccTable; }

} // namespace cf::driver
