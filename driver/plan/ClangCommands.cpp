// Builds clang's command lines. Our flags come before the user's, who thus has
// the last word.

#include "driver/plan/ClangCommands.h"

#include "driver/plan/NvccMacros.h"
#include "driver/plan/OpenMp.h"
#include "rewrite/probes/Building.h"
#include "support/FileSystem.h"

#include <algorithm>
#include <cassert>
#include <sys/stat.h>

namespace cf::driver {
namespace {

/// Old code that nvcc and gcc accept, and clang does only when asked to.
Arguments leniencyFlags(const Request &R, const Input &File) {
  if (R.Defaults != Dialect::Nvcc)
    return {};
  if (File.Language == "c")
    return {"-Wno-unknown-warning-option",
            "-Wno-error=implicit-function-declaration",
            "-Wno-error=implicit-int",
            "-Wno-error=int-conversion",
            "-Wno-error=incompatible-pointer-types",
            "-Wno-error=return-mismatch"};
  return {"-Wno-unknown-warning-option",
          "-Wno-error=c++11-narrowing",
          "-Wno-register",
          "-Wno-cuda-compat",
          "-Wno-reserved-user-defined-literal",
          "-Wno-vla-cxx-extension",
          "-Wno-missing-template-arg-list-after-template-kw"};
}

/// Undefined behaviour that nvcc does not exploit, so that programs rely on it:
/// a function that lacks its `return`, a kernel that puns types or shuffles a
/// variable that only one lane has set, and random numbers on the host that
/// overflow an int.
Arguments cautionFlags(const Request &R, const Input &File) {
  if (R.Defaults != Dialect::Nvcc)
    return {};
  if (File.isCuda())
    return {"-fno-strict-return",
            "-Xarch_device",
            "-fno-strict-aliasing",
            "-Xclang",
            "-no-enable-noundef-analysis",
            "-Xarch_host",
            "-fwrapv"};
  return {"-fno-strict-return", "-fwrapv"};
}

Arguments commonFlags(const Request &R, const Installation &I,
                      const Input &File) {
  Arguments Words = bareClang(I);
  // `(float)rand() / RAND_MAX` is in most CUDA programs, and is harmless.
  Words.push_back("-Wno-implicit-const-int-float-conversion");
  Words += leniencyFlags(R, File);
  Words += cautionFlags(R, File);
  // Our headers stand in front of the toolkit's, which they include.
  Words += {"-isystem", I.LibraryDir + "/include"};
  if (File.isCuda())
    Words += {"-include", I.LibraryDir + "/include/counterflow/prelude.h"};
  Words += openMpHeaderFlags(R, I);
  // Other files have it only for its hints.
  if (isAmong(File.Language, "cuda c c++"))
    Words.push_back("-fplugin=" + I.frontend());
  if (File.isCuda() && R.Defaults == Dialect::Nvcc)
    Words.push_back("-fplugin-arg-counterflow-nvcc");
  Words += nvccMacros(R, I, File);
  Words += R.Common;
  if (File.Language == "c")
    Words += R.C;
  else if (isAmong(File.Language, "cuda c++*"))
    Words += R.Cxx;
  // CUDA 13 moved Thrust, CUB and libcu++.
  if (I.Cuda.Version >= 13000)
    Words += {"-isystem", I.Cuda.IncludeDir + "/cccl"};
  // A distribution's toolkit is in /usr/include, whose place must not change.
  if (I.Cuda.IncludeDir != "/usr/include")
    Words += {"-isystem", I.Cuda.IncludeDir};
  return Words;
}

Arguments precisionFlags(const Request &R) {
  Arguments Words;
  if (R.FlushDenormals.value_or(R.FastMath))
    Words += {"-fgpu-flush-denormals-to-zero"};
  if (!R.FuseMultiplyAdd.value_or(true))
    Words += {"-ffp-contract=off"};
  if (!R.ExactDivision.value_or(!R.FastMath))
    Words += {"-mllvm", R.FastMath ? "-nvptx-prec-divf32=0"   // div.approx
                                   : "-nvptx-prec-divf32=1"}; // div.full
  if (!R.ExactSqrt.value_or(!R.FastMath))
    Words += {"-mllvm", "-nvptx-prec-sqrtf32=false"};
  else if (R.ExactSqrt || R.Defaults == Dialect::Nvcc)
    Words += {"-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"};
  if (R.FastMath)
    Words += {"-fgpu-approx-transcendentals", "-D__CF_USE_FAST_MATH__"};
  return Words;
}

/// Turns on passes/nvcc/, and turns off what LLVM would do in their place.
Arguments nvccCodeFlags(const Request &R, const Installation &I) {
  if (R.Defaults != Dialect::Nvcc)
    return {};
  Arguments Words = {"-fno-vectorize", "-fno-slp-vectorize",
                     "-fno-strict-float-cast-overflow"};
  for (const std::string &Option : Arguments{
           "-cf-libdevice=" + I.Cuda.Root + "/nvvm/libdevice/libdevice.10.bc",
           "-unroll-partial-threshold=0", "-unroll-max-upperbound=64",
           // Large unrolled loops must still keep their arrays in registers.
           "-licm-mssa-max-acc-promotion=2000",
           "-licm-mssa-optimization-cap=500",
           // These move code far from its uses or operands, at the price of
           // registers.
           "-enable-pre=false", "-instcombine-code-sinking=false",
           "-disable-machine-sink",
           // Strength reduction must not take more registers than it finds.
           "-lsr-drop-solution=true",
           // It splits vector loads, and drops the hint of an __ldg.
           "-disable-vector-combine",
           // The back end has no conversions of 128-bit integers.
           "-expand-fp-convert-bits=64"})
    Words += {"-mllvm", Option};
  return Words;
}

Arguments debugFlags(const Request &R) {
  if (R.DeviceDebug == DebugInfo::Full)
    return {"-g", "--cuda-noopt-device-debug"};
  if (R.DeviceDebug == DebugInfo::Lines)
    return {"-gline-directives-only"};
  return {};
}

/// The listing takes its source positions and its labels from these.
Arguments listingFlags(const Request &R) {
  if (R.Plain)
    return {};
  Arguments Words = {"-fno-discard-value-names"};
  if (R.DeviceDebug == DebugInfo::None)
    Words += {"-gline-tables-only", "-mllvm", "-cf-drop-line-tables"};
  return Words += R.Listing;
}

Arguments pluginFlags(const Request &R, const Installation &I,
                      const std::string &Unit) {
  // The plugin is loaded twice: its options must exist before clang reads
  // -mllvm.
  Arguments Words = {"-fplugin=" + I.plugin(), "-fpass-plugin=" + I.plugin()};
  if (R.Defaults == Dialect::Nvcc)
    Words += {"-mllvm", "-cf-nvcc"};
  if (R.Relocatable)
    Words += {"-mllvm", "-cf-relocatable"};
  Words += {"-mllvm", "-cf-unit=" + Unit};
  if (R.Plain)
    return Words += {"-mllvm", "-cf-plain"};
  Words.push_back("-D__COUNTERFLOW__");
  if (!R.Cpu)
    Words += {"-mllvm",
              "-cf-shared-runtime=" + I.LibraryDir + "/libcounterflow_rt.so"};
  Arguments System = {I.Cuda.IncludeDir, I.LibraryDir,
                      parentFolder(parentFolder(I.Clang)), "/usr/include",
                      "/usr/lib"};
  for (size_t At = 0; At + 1 < R.Common.size(); ++At)
    if (R.Common[At] == "-isystem")
      System.push_back(R.Common[At + 1]);
  for (const std::string &Folder : System)
    if (Folder != "/usr")
      Words += {"-mllvm", "-cf-system-prefix=" + Folder};
  return Words;
}

bool isRegularFile(const std::string &Path) {
  struct stat Status = {};
  return stat(Path.c_str(), &Status) == 0 && S_ISREG(Status.st_mode);
}

/// Tells files apart that have one name, and builds of one file that differ.
/// With -ffile-prefix-map it does not depend on where the sources lie.
std::string unitId(const Request &R, const Input &File) {
  // One line may find other headers in another folder.
  Arguments Identity = concat({{realPath(File.Text), realPath(".")},
                               R.Common,
                               R.Cxx,
                               R.Cuda,
                               R.Device,
                               precisionFlags(R),
                               {R.DeviceLevel}});
  bool IsMapped = false;
  for (const std::string &Flag : R.Common) {
    const std::vector<std::string_view> Parts = split(Flag, '=');
    if (Parts.size() != 3 || Parts[1].empty() ||
        !isAmong(Parts[0], "-ffile-prefix-map -fdebug-prefix-map"))
      continue;
    IsMapped = true;
    for (std::string &Word : Identity)
      if (const size_t At = Word.find(Parts[1]); At != std::string::npos)
        Word.replace(At, Parts[1].size(), Parts[2]);
  }
  // Two folders may have been mapped to one name, and a script may write one
  // file several times. A pipe cannot be read twice.
  if ((IsMapped || R.Relocatable) && isRegularFile(File.Text))
    Identity.push_back(readFile(File.Text));
  return fmt::format("{:016x}", std::hash<std::string>()(join(Identity, "\n")));
}

/// nvcc's -arch=sm_90a also asks for the PTX of sm_90, since no later GPU runs
/// that of sm_90a.
std::optional<Architecture>
portableArchitecture(const Request &R, const std::vector<DeviceImage> &Images) {
  if (!isAmong(R.GpuArchitecture, "sm_* compute_*") || !R.GpuCode.empty() ||
      !R.EmbedPtx)
    return std::nullopt;
  const Architecture Asked = Architecture::parse(R.GpuArchitecture);
  const Architecture Plain{Asked.Number};
  const bool IsThere =
      std::ranges::any_of(Images, [&](const DeviceImage &Image) {
        return Image.Ptx == Plain && Image.EmbedPtx;
      });
  const bool IsKept = std::ranges::count(Images, Asked, &DeviceImage::Ptx) != 0;
  return Asked != Plain && IsKept && !IsThere ? std::optional(Plain)
                                              : std::nullopt;
}

/// clang has no names for families; the plugin makes up for that.
Arguments architectureFlags(Architecture A) {
  if (A.Suffix == 'f')
    A.Suffix = 0;
  Arguments Words = {"--cuda-gpu-arch=" + A.name()};
  // clang takes CUDA 13 for 12.9, whose PTX version lacks these.
  if (A.Number == 88 || A.Number == 110)
    Words.push_back("--cuda-feature=+ptx90");
  return Words;
}

Arguments cudaFlags(const Request &R, const Installation &I,
                    const std::vector<DeviceImage> &Images,
                    const std::string &Unit) {
  // Thrust and CUB put this list in their kernels' names, so every compilation
  // of the file has to see the same one.
  Arguments List;
  for (const DeviceImage &Image : Images)
    List.push_back(std::to_string(Image.Ptx.Number * 10));
  List.erase(std::unique(List.begin(), List.end()), List.end());
  Arguments Words = {"--cuda-path=" + I.Cuda.Root,
                     "-Wno-unknown-cuda-version",
                     "--no-offload-new-driver",
                     "-cuid=" + Unit,
                     fmt::format("-D__CF_CUDA_VERSION={}", I.Cuda.Version),
                     "-U__CUDA_ARCH_LIST__",
                     "-D__CUDA_ARCH_LIST__=" + join(List, ",")};
  // clang cannot tell the version of a toolkit in conda's layout, and would
  // write PTX too new for it. CUDA 12.x reads PTX 8.x, or from 12.6 on one
  // less.
  if (unsigned Minor = I.Cuda.Version % 1000 / 10; I.Cuda.Version < 12090)
    Words.push_back(
        fmt::format("--cuda-feature=+ptx8{}", Minor >= 6 ? Minor - 1 : Minor));
  if (R.Defaults == Dialect::Nvcc)
    Words.push_back("-D__CF_NVCC_DEFAULTS");
  // The macro redirects the API's calls, but not <<<>>>. clang's driver passes
  // the flag for that on only for HIP.
  for (const std::string &Flag : R.Common)
    if (Flag.starts_with("-DCUDA_API_PER_THREAD_DEFAULT_STREAM"))
      Words += {"-Xclang", "-fgpu-default-stream=per-thread"};
  if (R.Relocatable)
    Words.push_back("-fgpu-rdc");
  return Words += R.Cuda;
}

} // namespace

Arguments bareClang(const Installation &I) {
  // Each stage gets flags that are meant for another.
  return concat({{I.Clang, "-Qunused-arguments"}, I.ClangFlags});
}

Arguments cpuLinkFlags() {
  return {"-gdwarf-4", "-gline-tables-only", "-ffunction-sections",
          "-fdata-sections"};
}

Arguments hostFileCommand(const Request &R, const Installation &I,
                          const Input &File) {
  Arguments Words = commonFlags(R, I, File);
  if (R.Cpu && isAmong(File.Language, "c c++"))
    Words += cpuLinkFlags();
  return concat({Words, R.Host, {"-x", File.Language, File.Text}});
}

CudaUnit describeUnit(const Request &R, const Installation &I,
                      const Input &File,
                      const std::vector<DeviceImage> &Images) {
  assert(!Images.empty());
  CudaUnit Unit;
  Unit.Stem = stem(File.Text);
  Unit.Id = unitId(R, File);
  Unit.Images = Images;

  const Arguments Shared =
      concat({commonFlags(R, I, File), cudaFlags(R, I, Images, Unit.Id)});
  const Arguments Source = {"-x", "cuda", File.Text};

  const auto DeviceCommand = [&](const Request &For, Architecture Ptx) {
    Arguments Words = concat({Shared,
                              {"--cuda-device-only", "-O" + For.DeviceLevel},
                              architectureFlags(Ptx),
                              nvccDeviceMacros(For, I, Ptx),
                              precisionFlags(For),
                              debugFlags(For),
                              For.Device,
                              pluginFlags(For, I, Unit.Id),
                              nvccCodeFlags(For, I),
                              listingFlags(For)});
    if (Ptx.Suffix == 'f')
      Words += {"-mllvm", "-cf-family"};
    return Words += Source;
  };
  Request Plain = R;
  Plain.Plain = true;
  for (const DeviceImage &Image : Images) {
    Unit.PlainDeviceCommands.push_back(
        concat({DeviceCommand(Plain, Image.Ptx),
                {"-gline-directives-only", "-D__COUNTERFLOW__"}}));
    Unit.DeviceCommands.push_back(DeviceCommand(R, Image.Ptx));
  }
  if (const std::optional<Architecture> Ptx = portableArchitecture(R, Images)) {
    Unit.Portable = *Ptx;
    Unit.PortableCommand = DeviceCommand(R, *Ptx);
  }

  Unit.HostCommand = concat(
      {Shared, {"--cuda-host-only"}, architectureFlags(Images.back().Ptx)});
  // Asking for remarks, of no pass, gives the host pass source positions, and
  // puts nothing into the object.
  if (!R.Plain)
    Unit.HostCommand.push_back("-Rpass=^$");
  Unit.HostCommand += concat({R.Host, pluginFlags(R, I, Unit.Id), Source});
  return Unit;
}

void addProbe(const Request &R, const Installation &I, Plan &P,
              DependencyFile &Rule, CudaUnit &Unit) {
  if (R.Probe.empty() || R.Plain)
    return;
  const Input Source{realPath(R.Probe), "cuda"};
  Arguments Taken;
  const std::string Library = P.temporary("probe.so");
  if (const Arguments Host = rewrite::hostCodeArguments(
          Source.Text, I.LibraryDir + "/include", Library);
      !Host.empty()) {
    P.add(concat({bareClang(I), Host}));
    Taken = {"-mllvm", "-cf-probe-host=" + Library};
  }
  // A probe is the same in every file, whatever the file's own flags.
  const Request Bare;
  const auto Take = [&](Arguments &Command, Architecture Ptx) {
    const std::string Bitcode = P.temporary("probe.bc");
    P.add(concat({commonFlags(Bare, I, Source),
                  cudaFlags(Bare, I, {{Ptx, {}}}, "probe"),
                  architectureFlags(Ptx),
                  {"--cuda-device-only", "-std=c++17", "-O2", "-mllvm",
                   "-inline-threshold=100000", "-D__CF_PROBE_IN_IR",
                   R.Cpu ? "-D__CF_PROBE_ON_CPU" : "-U__CF_PROBE_ON_CPU", "-x",
                   "cuda", Source.Text, "-emit-llvm", "-c", "-o", Bitcode}}));
    Rule.watch(P.Commands.back().Words);
    Command += concat({Taken, {"-mllvm", "-cf-probe-ir=" + Bitcode}});
  };
  for (size_t Index = R.Cpu ? Unit.Images.size() - 1 : 0;
       Index < Unit.Images.size(); ++Index)
    Take(Unit.DeviceCommands[Index], Unit.Images[Index].Ptx);
  if (!Unit.PortableCommand.empty())
    Take(Unit.PortableCommand, Unit.Portable);
}

} // namespace cf::driver
