// CMake knows two CUDA compilers. For clang it runs nvlink and fatbinary
// itself, in CMake 3.25 with an option that CUDA 13 dropped, and it insists on
// an architecture. For nvcc it leaves every step to the compiler. So to CMake's
// four probes, and to nobody else, we answer as nvcc does:
//
//   --version, in CompilerIdCUDA/      the vendor
//   -v __cmake_determine_cuda          the toolkit's folders
//   -v CMakeCUDACompilerId.cu          version, default chip and linker
//   -v CMakeCUDACompilerABI.cu         what other languages' linkers must add
//
// Others must not see nvcc in our --version: Kokkos, for one, would then expect
// its nvcc_wrapper.

#include "driver/nvcc/CMakeProbes.h"

#include "driver/plan/Backend.h"

#include <algorithm>

namespace cf::driver {
namespace {

bool hasInput(const Request &R, std::string_view Names) {
  return std::ranges::any_of(R.Inputs, [&](const Input &In) {
    return isAmong(fileName(In.Text), Names);
  });
}

std::string libraryFolders(const Toolkit &Cuda) {
  return fmt::format(R"("-L{0}/stubs" "-L{0}")", Cuda.LibraryDir);
}

std::string describeToolkit(const Toolkit &Cuda) {
  std::string Text =
      fmt::format("#$ TOP={0}\n"
                  "#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n"
                  "#$ PATH={0}/bin\n"
                  "#$ INCLUDES=\"-I{1}\"\n"
                  "#$ LIBRARIES={2}\n",
                  Cuda.Root, Cuda.IncludeDir, libraryFolders(Cuda));
  if (Cuda.Version >= 13000)
    Text += fmt::format("#$ SYSTEM_INCLUDES=\"-isystem\" \"{}/cccl\"\n",
                        Cuda.IncludeDir);
  return Text;
}

/// CMake takes the first word of this line for the linker of CUDA targets, and
/// the CUDA runtime in it for the default.
std::string describeLink(const Request &R, const Installation &I) {
  std::string Line =
      fmt::format("#$ \"{}\" {}", I.Driver, libraryFolders(I.Cuda));
  if (!R.Cpu && R.CudaRuntime != Cudart::None)
    Line += R.CudaRuntime == Cudart::Static ? " -lcudart_static" : " -lcudart";
  return Line + "\n";
}

/// The probe reads the compiler's name and version out of a program, which for
/// that need only be C++ with nvcc's macros.
std::string identify(Request &R, const Installation &I) {
  Arguments Ignored;
  Architecture Default = chooseImages(R, I, Ignored).back().Ptx;
  std::string Text = describeToolkit(I.Cuda) + "#$ device -arch compute_" +
                     Default.version() + "\n" + describeLink(R, I);
  R.Defaults = Dialect::Nvcc;
  R.Cxx += {"-D__CUDACC__", "-D__NVCC__"};
  for (Input &In : R.Inputs)
    if (In.isCuda())
      In.Language = "c++";
  R.Plain = true;
  R.Cpu = R.Verbose = R.Keep = false;
  return Text;
}

/// A target with C++ files is linked by the C++ compiler, which gets from CMake
/// the libraries on this linker line. CMake passes on a library whose name
/// starts with `-` as a flag, and that is how ours get there.
std::string describeImplicitLibraries(const Request &R, const Installation &I) {
  std::string Line = " ld";
  for (const std::string &Flag : runtimeFlags(R, I))
    Line +=
        fmt::format(" \"{}{}\"", isAmong(Flag, "-l* -L* /*") ? "" : "-l", Flag);
  return Line + " -lstdc++ -lm\n";
}

} // namespace

std::optional<std::string> answerCMake(Request &R, const Installation &I,
                                       const std::string &WorkingFolder) {
  if (R.Wanted == Goal::Version && fileName(WorkingFolder) == "CompilerIdCUDA")
    return "Counterflow " COUNTERFLOW_VERSION ", standing in for\n"
           "nvcc: NVIDIA (R) Cuda compiler driver\n" +
           I.Cuda.versionLine() + "\n";
  if (hasInput(R, "__cmake_determine_cuda")) {
    R.Inputs.clear();
    return describeToolkit(I.Cuda);
  }
  if (hasInput(R, "CMakeCUDACompilerId.cu"))
    return identify(R, I);
  // Of this probe's two commands, only the compilation has the project's flags.
  if (hasInput(R, "CMakeCUDACompilerABI.cu*")) {
    R.Verbose = false;
    return R.Wanted == Goal::Object ? describeImplicitLibraries(R, I) : "";
  }
  return std::nullopt;
}

} // namespace cf::driver
