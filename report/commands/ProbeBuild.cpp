// A probe's folder has the path of its source, its host code, and what
// rewrite::prepareProbe made for each architecture.

#include "report/commands/ProbeBuild.h"

#include "profile/model/SourceFiles.h"
#include "report/commands/Children.h"
#include "report/commands/CubinFiles.h"
#include "report/machine/CudaTools.h"
#include "report/machine/Nvrtc.h"
#include "rewrite/probes/Building.h"
#include "support/Bytes.h"
#include "support/FileSystem.h"
#include "support/Process.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

std::string compileDeviceCode(const std::string &Source,
                              uint32_t Architecture) {
  std::vector<std::string> Words = {"-std=c++17",
                                    fmt::format("-arch=sm_{}", Architecture),
                                    "-I" + libraryFolder() + "/include"};
  std::string Nvcc;
  try {
    if (environment("CF_PROBE_COMPILER") != "nvrtc")
      Nvcc = findCudaTool("nvcc");
  } catch (const Error &) {
    Nvcc.clear();
  }
  profile::SourceFile Plain;
  profile::setSourceText(Plain, readFile(Source));
  if (Nvcc.empty())
    return compileWithNvrtc(Source, Plain.Text, Words);
  // nvcc hands paths to a shell, so it gets none of the user's.
  const TemporaryFolder Scratch;
  makeLink(libraryFolder() + "/include/counterflow",
           Scratch.path() + "/counterflow");
  makeLink(parentFolder(Source), Scratch.path() + "/beside");
  std::string Spelt;
  for (const unsigned char C : Source)
    Spelt += fmt::format("\\{:03o}", C);
  writeFile(Scratch.path() + "/probe.cu",
            fmt::format("#line 1 \"{}\"\n{}", Spelt, Plain.Text));
  Words.back() = "-I.,beside";
  Words.insert(Words.begin(), Nvcc);
  Words.insert(Words.end(), {"-cubin", "probe.cu", "-o", "probe.cubin"});
  if (waitFor(Subprocess{.Words = Words, .Folder = Scratch.path(), .Output = 2}
                  .start()) != 0)
    throw Error("its device code does not compile");
  return readFile(Scratch.path() + "/probe.cubin");
}

std::string compileHostCode(const std::string &Source) {
  const TemporaryFolder Scratch;
  const std::string Library = Scratch.path() + "/probe.so";
  std::vector<std::string> Words =
      rewrite::hostCodeArguments(Source, libraryFolder() + "/include", Library);
  if (Words.empty())
    return {};
  const std::string Chosen = environment("CXX");
  Words.insert(Words.begin(), Chosen.empty() ? "c++" : Chosen);
  if (runProcess(Words, Capture::Nothing).Status != 0)
    throw Error(
        "its host code does not compile; that is plain C++, and "
        "device code and static variables belong under #ifdef __CUDA_ARCH__");
  return readFile(Library);
}

std::string prepare(const std::string &Source,
                    const std::function<std::string()> &HostCode,
                    sass::Assembler &Tool) try {
  const std::string Cubin = compileDeviceCode(Source, Tool.architecture());
  return rewrite::prepareProbe(Source, Cubin, HostCode(), Tool);
} catch (const Error &Why) {
  throw Error("the probe " + Source + " cannot be used: " + Why.what());
}

std::string preparedIn(const std::string &Folder, uint32_t Architecture) {
  return fmt::format("{}/sm_{}", Folder, Architecture);
}

} // namespace

std::string buildProbe(const std::string &Source, const std::string &Parent) {
  // Its mistakes show for any architecture, before the program starts.
  constexpr uint32_t Likely = 90;
  const std::string Path = realPath(Source);
  std::string HostCode;
  const std::string Prepared = prepare(
      Path, [&] { return HostCode = compileHostCode(Path); },
      Assemblers().of(Likely));
  const std::string Folder =
      fmt::format("{}/{:x}", Parent, hashBytes(Prepared));
  replaceFile(preparedIn(Folder, Likely), Prepared);
  writeFile(Folder + "/source", Path);
  writeFile(Folder + "/host", HostCode);
  return Folder;
}

rewrite::MachineProbe loadProbe(const std::string &Folder,
                                sass::Assembler &Tool) {
  const std::string Path = preparedIn(Folder, Tool.architecture());
  if (!exists(Path))
    replaceFile(Path, prepare(
                          readFile(Folder + "/source"),
                          [&] { return readFile(Folder + "/host"); }, Tool));
  return rewrite::MachineProbe(readFile(Path), Tool);
}

} // namespace cf::report
