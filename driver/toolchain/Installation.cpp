// Finds clang, the toolkit and our own files.
//
// Our files lie beside this program. clang and the toolkit are those that the
// user names, else those that we were built with, else what a search finds.

#include "driver/toolchain/Installation.h"

#include "support/FileSystem.h"
#include "support/Process.h"

#include <cstdlib>

#include <glob.h>

namespace cf::driver {
namespace {

constexpr unsigned OldestToolkit = 12000;

std::optional<std::string> firstThatHolds(const std::string &Root,
                                          const Arguments &Folders,
                                          const std::string &File) {
  for (const std::string &Folder : Folders)
    if (exists(join({Root, Folder, File}, "/")))
      return realPath(join({Root, Folder}, "/"));
  return std::nullopt;
}

/// Knows the layouts of NVIDIA's installer, conda-forge and Debian.
std::optional<Toolkit> toolkitAt(std::string Root) {
  if (!Root.empty() && exists(Root + StandsFor))
    Root += StandsFor;
  if (Root.empty() || !isFolder(Root + "/nvvm/libdevice"))
    return std::nullopt;
  Toolkit T;
  T.Root = realPath(Root);
  const std::string Target = "targets/" COUNTERFLOW_PROCESSOR "-linux";
  const auto IncludeDir = firstThatHolds(
      Root, {Target + "/include", "include", "../../include"}, "cuda.h");
  if (!IncludeDir)
    return std::nullopt;
  T.IncludeDir = *IncludeDir;
  T.LibraryDir = firstThatHolds(Root,
                                {Target + "/lib", "lib64", "lib",
                                 "../" COUNTERFLOW_PROCESSOR "-linux-gnu"},
                                "libcudart_static.a")
                     .value_or(T.Root + "/lib64");
  std::string Header = readFile(T.IncludeDir + "/cuda.h", 1 << 16);
  constexpr std::string_view Definition = "#define CUDA_VERSION ";
  if (size_t At = Header.find(Definition); At != std::string::npos)
    T.Version = std::strtoul(&Header[At + Definition.size()], nullptr, 10);
  return T;
}

/// No header has it, but ptxas ships with nvcc and has the same.
unsigned buildNumber(const Toolkit &Cuda) {
  if (!exists(Cuda.tool("ptxas")))
    return 0;
  const std::string Text =
      runProcess({Cuda.tool("ptxas"), "--version"}, Capture::Everything).Text;
  const std::string Lead = ", V" + Cuda.release() + ".";
  const size_t At = Text.find(Lead);
  return At == std::string::npos
             ? 0
             : std::strtoul(&Text[At + Lead.size()], nullptr, 10);
}

/// clang compiles the host code whatever -ccbin says, but against the C++
/// library of that gcc, as the project's other files are.
Arguments hostCompilerFlags(const std::string &Named) {
  if (Named.empty())
    return {};
  std::string Program = isFolder(Named) ? Named + "/g++" : Named;
  Outcome Answer = runProcess({Program, "-print-file-name=libstdc++.so"},
                              Capture::Everything);
  std::string Folder = parentFolder(Answer.Text);
  if (Answer.Status != 0 || !exists(Folder + "/crtbegin.o"))
    return {};
  return {"--gcc-install-dir=" + realPath(Folder)};
}

std::string firstMatch(const std::string &Pattern) {
  glob_t Found = {};
  glob(Pattern.c_str(), 0, nullptr, &Found);
  std::string Path = Found.gl_pathc > 0 ? Found.gl_pathv[0] : "";
  globfree(&Found);
  return Path;
}

void findOpenMp(Installation &I) {
  // The gcc of -ccbin, that of conda's environment, or the system's.
  Arguments Folders = {parentFolder(parentFolder(I.Clang)) +
                           "/lib/gcc/" COUNTERFLOW_PROCESSOR "*/*",
                       "/usr/lib*/gcc/" COUNTERFLOW_PROCESSOR "*/*"};
  for (const std::string &Flag : I.ClangFlags)
    Folders.insert(Folders.begin(), Flag.substr(Flag.find('=') + 1));
  for (const std::string &Folder : Folders)
    if (I.GompHeader.empty())
      I.GompHeader = firstMatch(Folder + "/include/omp.h");

  // Debian lets only one LLVM at a time install OpenMP. Any of them will do.
  if (I.Clang.starts_with("/usr/")) {
    I.OpenMpHeader = firstMatch("/usr/lib/llvm-*/lib/clang/*/include/omp.h");
    I.OpenMpLibraryDir =
        I.OpenMpHeader.substr(0, I.OpenMpHeader.find("/clang/"));
  }
}

} // namespace

std::string releaseName(unsigned Version) {
  return fmt::format("{}.{}", Version / 1000, Version % 1000 / 10);
}

std::string Toolkit::versionLine() const {
  return fmt::format("Cuda compilation tools, release {0}, V{0}.{1}", release(),
                     Build);
}

Toolkit findToolkit(const Request &R) {
  std::string Named =
      R.CudaPath.empty() ? environment("CF_CUDA_PATH") : R.CudaPath;
  if (!Named.empty()) {
    std::optional<Toolkit> T = toolkitAt(Named);
    if (T && T->Version >= OldestToolkit)
      return *T;
    if (T)
      throw Error("the toolkit in " + T->Root + " is CUDA " + T->release() +
                  "; version 12 or newer is needed");
    throw Error("'" + Named +
                "' is not a CUDA toolkit: it lacks nvvm/libdevice or cuda.h");
  }
  // Makefiles export CUDA_PATH with whatever their author had, so a wrong one
  // is passed over.
  for (const std::string &Root :
       Arguments{environment("CUDA_PATH"), environment("CUDA_HOME"),
                 COUNTERFLOW_CUDA_ROOT,
                 parentFolder(parentFolder(realPath(findProgram("ptxas")))),
                 "/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"})
    if (std::optional<Toolkit> T = toolkitAt(Root);
        T && T->Version >= OldestToolkit)
      return *T;
  throw Error("found no CUDA toolkit of version 12 or newer; install one, or "
              "name its folder in CUDA_PATH");
}

std::string findClang() {
  if (std::string Named = environment("CF_CLANG"); !Named.empty())
    return Named;
  for (const std::string &Path :
       Arguments{COUNTERFLOW_CLANG,
                 "/usr/lib/llvm-" COUNTERFLOW_LLVM_MAJOR "/bin/clang++",
                 findProgram("clang++-" COUNTERFLOW_LLVM_MAJOR)})
    if (exists(Path))
      return Path;
  if (std::string Path = findProgram("clang++"); !Path.empty())
    if (runProcess({Path, "-dumpversion"}, Capture::Everything)
            .Text.starts_with(COUNTERFLOW_LLVM_MAJOR "."))
      return Path;
  throw Error("found no clang++ of version " COUNTERFLOW_LLVM_MAJOR
              "; install it, or name it in CF_CLANG");
}

Installation findOurFiles() {
  Installation I;
  I.Driver = realPath("/proc/self/exe");
  I.LibraryDir = parentFolder(parentFolder(I.Driver)) + "/lib/counterflow";
  return I;
}

Installation findInstallation(const Request &R) {
  Installation I = findOurFiles();
  I.Clang = findClang();
  I.ClangFlags = hostCompilerFlags(R.HostCompiler);
  findOpenMp(I);
  // conda's ar lies beside its clang, which need not be on PATH.
  if (std::string Beside = parentFolder(I.Clang) + "/ar"; exists(Beside))
    I.Archiver = Beside;
  I.Cuda = findToolkit(R);
  I.Cuda.Build = buildNumber(I.Cuda);
  I.LocalChip = [] { return findLocalGpu().Chip; };
  I.Survey = surveyLinkInputs;
  return I;
}

} // namespace cf::driver
