// Plans builds whose kernels run on the CPU:
//
//   clang (device, which the plugin turns into a host object)
//   clang (host)
//   ld -r, to make one object of the two
//
// Neither ptxas nor any of NVIDIA's libraries takes part.

#include "driver/plan/Backend.h"

#include "driver/plan/ClangCommands.h"

#include <algorithm>

namespace cf::driver {
namespace {

/// These need NVIDIA's driver. Build files name them whether or not the program
/// calls them, so they are left out, and a call that can be reached is an
/// undefined reference.
bool isGpuLibrary(const std::string &Word) {
  std::string Name;
  if (Word.starts_with("-l") && !Word.starts_with("-l:"))
    Name = Word.substr(2);
  else if (std::string File =
               fileName(Word.substr(Word.starts_with("-l:") * 3));
           File.starts_with("lib") && !isAmong(extension(File), ".o .obj"))
    Name = File.substr(3, File.find('.') - 3);
  if (Name.ends_with("_static"))
    Name.resize(Name.size() - sizeof "_static" + 1);
  return isAmong(Name,
                 "cuda cudart cublas cublasLt cudnn cufft cufftw culibos "
                 "cupti curand cusolver cusolverMg cusparse cutensor nccl "
                 "nppc nppi* npps nvJitLink nvjpeg nvrtc nvrtc-builtins");
}

class CpuBackend : public Backend {
public:
  using Backend::Backend;

  void compile(const CudaUnit &Unit, const std::string &Action,
               const std::string &Output) override {
    Arguments Lowering = {"-mllvm", "-cf-cpu", "-fno-lto"};

    // The user's own flags follow, and so prevail.
    Arguments Host = concat({Unit.HostCommand, Lowering});
    const Arguments ForLinker = cpuLinkFlags();
    Host.insert(Host.begin() + 1, ForLinker.begin(), ForLinker.end());
    Host += {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null"};
    if (Action != "-c" || std::ranges::count(Host, "-emit-llvm"))
      return P.add(Host += {Action, "-o", Output});

    // Of several architectures, the CPU stands in for the newest.
    Arguments Device = concat({Unit.DeviceCommands.back(), Lowering});
    std::string DeviceObject = P.temporary(Unit.Stem + ".device.o");
    std::string HostObject = P.temporary(Unit.Stem + ".host.o");
    P.add(Device += {"-S", "-o", DeviceObject});
    P.add(Host += {"-c", "-o", HostObject});
    Arguments Join = bareClang(I);
    P.add(Join += {"-r", "-nostdlib", HostObject, DeviceObject, "-o", Output});
  }

  /// The final link joins device code as it does any other.
  void linkDeviceCode(const Arguments &, const std::string &Output) override {
    P.add(
        concat({bareClang(I), {"-x", "c++", "/dev/null", "-c", "-o", Output}}));
  }

  Arguments prepareLink(const Arguments &Inputs) override {
    Arguments Kept = concat({{"-Wl,--gc-sections"}, Inputs});
    std::erase_if(Kept, isGpuLibrary);
    return Kept;
  }

  Arguments runtimeFlags() const override {
    Arguments Words = {
        "-Wl,-u,__cf_register_unit",
        "-Wl,--defsym=__cf_toolkit_version=__cf_toolkit_origin+" +
            std::to_string(I.Cuda.Version)};
    if (I.Cuda.Version < 13000) {
#define CF_CUDA12_SYMBOL(Symbol, Body)                                         \
  Words.emplace_back("-Wl,--wrap=" #Symbol);
#include "abi/CpuCalls.def"
    }
    return Words += {I.LibraryDir + "/libcounterflow_cpu.a",
                     "-L" + I.Cuda.LibraryDir, "-lm", "-lpthread", "-ldl"};
  }
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend(const Request &R, const Installation &I,
                                        Plan &P) {
  if (R.Plain)
    throw Error(
        "--cf-cpu cannot go with --cf-plain, which leaves out what runs "
        "kernels on the CPU");
  return std::make_unique<CpuBackend>(R, I, P);
}

} // namespace cf::driver
