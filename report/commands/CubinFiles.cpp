#include "report/commands/CubinFiles.h"

#include "report/machine/CudaTools.h"
#include "report/model/Inputs.h"
#include "report/model/Names.h"
#include "report/model/Selection.h"
#include "rewrite/counting/Rewriter.h"
#include "support/FileSystem.h"
#include "support/Strings.h"

#include <filesystem>
#include <fmt/format.h>
#include <set>

namespace cf::report {

sass::Assembler &Assemblers::of(uint32_t Architecture) {
  if (!All.contains(Architecture))
    All.emplace(Architecture,
                sass::Disassembler(findCudaTool("nvdisasm"), Architecture));
  return All.at(Architecture);
}

void refuseClosedLibrary(const std::string &Path) {
  const std::string Real = realPath(Path);
  const std::string_view Name = baseName(Real);
  if (isAmong(Name.substr(0, std::min(Name.find('.'), Name.find("_static"))),
              "libcublas libcublasLt libcudadevrt libcudnn* libcufft libcurand "
              "libcusolver "
              "libcusolverMg libcusparse libcusparseLt libcutensor "
              "libcutensorMg libnppi* libnpps libnvjpeg"))
    throw Error(Path + " is one of NVIDIA's closed libraries, whose licence "
                       "forbids disassembling or changing it");
}

void forEachCubin(const CommandOptions &Options,
                  const std::function<void(const SelectedCubin &)> &Use) {
  const Selection Wanted(Options.Load);
  bool HasMatched = Wanted.hasAllKernels();
  withFile(Options.Program, [&](const cubin::Container &Whole) {
    for (const size_t Index :
         selectCubins(Whole, Options.Program, Options.Architecture)) {
      const std::string Bytes = Whole.cubin(Index);
      const cubin::CubinEditor File(Bytes);
      SelectedCubin Next{Index, Whole.cubins()[Index], Bytes, File,
                         File.functions()};
      std::erase_if(Next.Functions, [&](const cubin::CubinEditor::Function &F) {
        return isOurs(F.Name) || rewrite::isOfDeviceRuntime(F.Name) ||
               !Wanted.hasName(readableName(F.Name));
      });
      HasMatched |= !Next.Functions.empty();
      Use(Next);
    }
  });
  if (!HasMatched)
    throw Error(Options.Program + " has no kernel that matches --kernel");
}

void forEachReadableCubin(
    const CommandOptions &Options,
    const std::function<void(const SelectedCubin &)> &Use) {
  refuseClosedLibrary(Options.Program);
  std::set<uint32_t> TooOld;
  bool HasAny = false;
  forEachCubin(Options, [&](const SelectedCubin &C) {
    if (C.Functions.empty())
      return;
    if (C.File.architecture() < sass::Disassembler::OldestArchitecture) {
      TooOld.insert(C.File.architecture());
      return;
    }
    HasAny = true;
    Use(C);
  });
  for (const uint32_t Architecture : TooOld)
    printMessage("note", fmt::format("the code for sm_{} is left out; machine "
                                     "code is read from sm_{} on",
                                     Architecture,
                                     sass::Disassembler::OldestArchitecture));
  if (!HasAny)
    throw Error(Options.Program + " has no kernel" +
                (TooOld.empty() ? "" : " that can be read"));
}

void refuseToOverwriteInputs(const CommandOptions &Options) {
  for (const std::string &Input : {Options.Program, Options.Text})
    if (Options.Target != "-" && isSameFile(Options.Target, Input))
      throw Error(Options.Target +
                  " is an input, which is never changed; give -o another file");
  if (!Options.Target.empty())
    refuseToOverwriteRuns(Options.Target, {});
}

void writeResult(const std::string &Target, std::string_view Bytes,
                 const std::string &Like) {
  namespace fs = std::filesystem;
  std::error_code Failure;
  if (Target == "-" ||
      (fs::exists(Target, Failure) && !fs::is_regular_file(Target, Failure))) {
    Output Stream(Target);
    (Stream << Bytes).flush();
    return;
  }
  replaceFile(Target, Bytes,
              !Like.empty() && (fs::status(Like, Failure).permissions() &
                                fs::perms::owner_exec) != fs::perms::none);
}

} // namespace cf::report
