// Checks each part of an installation, and then all of them together:
//
//   ok       clang     /usr/lib/llvm-22/bin/clang++, version 22.1.8
//   absent   GPU       none found; --cf-cpu profiles without one

#include "driver/Doctor.h"

#include "driver/toolchain/Installation.h"
#include "support/FileSystem.h"
#include "support/Process.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace cf::driver {
namespace {

constexpr const char *Program = R"(#include <cstdio>
__global__ void probe(int *Count) {
  if (threadIdx.x < 5)
    atomicAdd(Count, 1);
}
int main() {
  int *Count = nullptr, Result = 0;
  cudaMalloc(&Count, sizeof Result);
  cudaMemset(Count, 0, sizeof Result);
  probe<<<2, 40>>>(Count);
  cudaMemcpy(&Result, Count, sizeof Result, cudaMemcpyDeviceToHost);
  if (cudaError_t Error = cudaGetLastError())
    std::puts(cudaGetErrorString(Error));
  return Result != 10;
}
)";

/// The end of the probe's row in bbc.txt: 80 threads enter, 10 add, and 80
/// return.
constexpr std::string_view ExpectedCounts = ", 80, 10, 80\n";

/// Something that a working installation may be without.
struct Absent {
  std::string Text;
};

/// Returns what the command printed.
std::string mustRun(const Arguments &Words, const std::string &Failure) {
  Outcome Result = runProcess(Words, Capture::Everything);
  if (Result.Status != 0)
    throw Error(Failure + ":\n" + Result.Text);
  return Result.Text;
}

void requireFiles(const Arguments &Paths, const char *Cure) {
  for (const std::string &Path : Paths)
    if (!exists(Path))
      throw Error(Path + " is missing; " + Cure);
}

class Doctor {
public:
  explicit Doctor(const Request &R) : R(R), I(findOurFiles()) {}

  int run() {
    // The user's own settings could keep the probe from being counted.
    for (const char *Name :
         {"CF_COLLECT", "CF_KERNELS", "CF_LAUNCHES", "CF_APPEND", "CF_FLAGS",
          "CF_LOG", "MEKONG_PROFILINGMODE"})
      unsetenv(Name);

    check("clang", &Doctor::checkClang);
    check("toolkit", &Doctor::checkToolkit);
    check("plugin", &Doctor::checkOurFiles);
    bool CanBuild = Healthy;
    check("driver", &Doctor::checkDriver);
    check("GPU", &Doctor::checkGpu);
    check("CUPTI", &Doctor::checkCupti);
    if (CanBuild) {
      check("on GPU", &Doctor::profileOnGpu);
      check("on CPU", &Doctor::profileOnCpu);
    }
    return Healthy ? 0 : 2;
  }

private:
  void check(const char *Subject, std::string (Doctor::*Check)()) {
    const char *Verdict = "ok";
    std::string Text;
    try {
      Text = (this->*Check)();
    } catch (const Absent &A) {
      Verdict = "absent";
      Text = A.Text;
    } catch (const Error &E) {
      Verdict = "FAILED";
      Text = E.what();
      Healthy = false;
    }
    std::printf("%-8s %-9s %s\n", Verdict, Subject, Text.c_str());
    std::fflush(stdout);
  }

  std::string checkClang() {
    I.Clang = findClang();
    std::string Version(
        trim(mustRun({I.Clang, "-dumpversion"}, I.Clang + " fails")));
    if (!Version.starts_with(COUNTERFLOW_LLVM_MAJOR "."))
      throw Error(I.Clang + " is version " + Version +
                  ", but the plugin is for " COUNTERFLOW_LLVM_MAJOR
                  "; name such a clang++ in CF_CLANG");
    return I.Clang + ", version " + Version;
  }

  std::string checkToolkit() {
    I.Cuda = findToolkit(R);
    const Toolkit &T = I.Cuda;
    requireFiles({T.tool("ptxas"), T.tool("fatbinary"), T.tool("nvlink"),
                  T.tool("crt/link.stub"),
                  T.IncludeDir + "/fatbinary_section.h",
                  T.LibraryDir + "/libcudart_static.a",
                  T.LibraryDir + "/libcudadevrt.a"},
                 "install the toolkit's compiler and its static runtime");
    return T.Root + ", CUDA " + T.release();
  }

  std::string checkOurFiles() {
    requireFiles(
        {I.plugin(), I.frontend(), I.LibraryDir + "/libcounterflow_rt.a",
         I.LibraryDir + "/libcounterflow_rt.so",
         I.LibraryDir + "/libcounterflow_cpu.a", I.LibraryDir + "/wrap.rsp"},
        "build or install Counterflow again");
    return I.plugin();
  }

  std::string checkDriver() {
    if (Gpu.DriverVersion == 0)
      throw Absent{"no libcuda.so.1; programs still build, to run elsewhere"};
    std::string Text = "supports CUDA " + releaseName(Gpu.DriverVersion);
    if (Gpu.DriverVersion / 1000 < I.Cuda.Version / 1000)
      throw Error(Text + ", which is older than the toolkit; update it, or "
                         "name an older toolkit in CF_CUDA_PATH");
    return Text;
  }

  std::string checkGpu() {
    if (!Gpu.Chip)
      throw Absent{"none found; --cf-cpu profiles without one"};
    std::string Text = Gpu.Name + ", " + Gpu.Chip->name();
    if (I.Cuda.Version && *Gpu.Chip < supportedArchitectures(I.Cuda.Version)[0])
      throw Error(Text + ", which CUDA " + I.Cuda.release() +
                  " has dropped; name a CUDA 12 toolkit in CF_CUDA_PATH");
    return Text;
  }

  std::string checkCupti() {
    for (const std::string &Folder :
         {I.Cuda.LibraryDir, I.Cuda.Root + "/extras/CUPTI/lib64"}) {
      std::string Path =
          fmt::format("{}/libcupti.so.{}", Folder, I.Cuda.Version / 1000);
      if (!exists(Path))
        continue;
      if (!dlopen(Path.c_str(), RTLD_LAZY))
        throw Absent{std::string("does not load: ") + dlerror()};
      return Path;
    }
    throw Absent{"not in the toolkit; counts and traces do not need it"};
  }

  std::string profileOnGpu() { return profile({}, Gpu.Chip.has_value()); }

  std::string profileOnCpu() { return profile({"--cf-cpu"}, true); }

  std::string profile(const Arguments &Flags, bool CanRun) const {
    TemporaryFolder Folder;
    const std::string &Here = Folder.path();
    writeFile(Here + "/probe.cu", Program);
    Arguments Build = {I.Driver, "--cf-cuda-path=" + I.Cuda.Root,
                       Here + "/probe.cu", "-o", Here + "/probe"};
    mustRun(Build += Flags, "a tiny program does not build");
    if (!CanRun)
      return "a tiny program builds; there is no GPU to run it on";

    setenv("CF_OUTPUT", Here.c_str(), 1);
    std::string Said = mustRun({Here + "/probe"}, "a tiny program fails");
    std::string Counts = exists(Here + "/bbc.txt") ? readFile(Here + "/bbc.txt")
                                                   : "no bbc.txt\n";
    if (Counts.find(ExpectedCounts) == std::string::npos)
      throw Error("a tiny program is not counted rightly:\n" + Counts + Said);
    mustRun({parentFolder(I.Driver) + "/counterflow", "report", Here},
            "its profile does not open");
    return "a tiny program builds, runs and is counted exactly";
  }

  const Request &R;
  Installation I;
  LocalGpu Gpu = findLocalGpu();
  bool Healthy = true;
};

} // namespace

int runDoctor(const Request &R) { return Doctor(R).run(); }

} // namespace cf::driver
