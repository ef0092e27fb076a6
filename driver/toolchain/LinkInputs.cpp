// An object with relocatable device code keeps a fat binary in a section of its
// own, and calls a function __cudaRegisterLinkedBinary<id> that only the result
// of a device link defines.

#include "driver/toolchain/LinkInputs.h"

#include "isa/cubin/HostObjects.h"
#include "support/FileSystem.h"

#include <algorithm>
#include <set>

namespace cf::driver {
namespace {

/// The chips with machine code, or else those with PTX.
std::vector<Architecture> chipsOf(const std::vector<cubin::Image> &Images) {
  std::vector<Architecture> Real, Virtual;
  for (const cubin::Image &Image : Images)
    (Image.IsMachineCode ? Real : Virtual)
        .push_back({Image.Architecture, Image.Suffix});
  return Real.empty() ? Virtual : Real;
}

/// The files that are named, and the libraries with this extension that -l
/// finds through a -L.
Arguments filesOf(const Arguments &Inputs, const char *Extension) {
  Arguments Files;
  for (const std::string &Word : Inputs) {
    if (!Word.starts_with('-'))
      Files.push_back(Word);
    if (!Word.starts_with("-l"))
      continue;
    for (const std::string &Flag : Inputs)
      if (std::string Path = Flag + "/lib" + Word.substr(2) + Extension;
          Flag.starts_with("-L") && exists(Path.erase(0, 2))) {
        Files.push_back(Path);
        break;
      }
  }
  return Files;
}

bool hasSymbol(const cubin::HostObject &Object, std::string_view Names) {
  return std::ranges::any_of(Object.Symbols, [&](const auto &Symbol) {
    return isAmong(Symbol.Name, Names);
  });
}

/// A nested lock is larger in libgomp than in LLVM's omp.h, and libgomp has no
/// counterpart of the other calls.
bool isBoundToLibomp(const std::string &Path) {
  return std::ranges::any_of(
      cubin::readHostObjects(Path, ""), [](const cubin::HostObject &Object) {
        return hasSymbol(Object, "kmp_* __kmpc_task_allow_completion_event") ||
               (hasSymbol(Object, "omp_init_nest_lock*") &&
                hasSymbol(Object, "__kmpc_*") &&
                !hasSymbol(Object, "__cf_gomp_types"));
      });
}

/// The names of the libraries that one needs stand near its start.
bool loadsLibomp(const std::string &Path) {
  if (fileName(Path).find(".so") == std::string::npos || !exists(Path) ||
      isFolder(Path))
    return false;
  const std::string Start = readFile(Path, 1 << 21);
  return Start.find("libomp.so") != std::string::npos ||
         Start.find("libiomp5.so") != std::string::npos;
}

} // namespace

Arguments objectInputs(const Arguments &Words) {
  Arguments Found;
  for (size_t At = 0; At < Words.size(); ++At) {
    const std::string &Word = Words[At];
    if (isAmong(Word, "-Xlinker -u -z -T -rpath"))
      ++At;
    else if (isAmong(Word, "-L*") ||
             (Word.starts_with("-l") && !isAmong(Word, "-l:*")) ||
             (!Word.starts_with('-') && isAmong(extension(Word), ".o .obj .a")))
      Found.push_back(Word);
  }
  return Found;
}

LinkSurvey surveyLinkInputs(const Arguments &Words) {
  LinkSurvey Survey;
  std::set<std::string> Linked;
  std::vector<std::pair<std::string, std::vector<Architecture>>> Waiting;
  for (const std::string &Path : filesOf(objectInputs(Words), ".a"))
    for (const cubin::HostObject &Object : cubin::readHostObjects(Path, "__"))
      for (const auto &[Name, IsDefined] : Object.Symbols) {
        Survey.HasCpuKernels |= Name.starts_with("__cf_cpu_");
        Survey.HasClangOpenMp |= Name.starts_with("__kmpc_");
        if (!Name.starts_with("__cudaRegisterLinkedBinary"))
          continue;
        if (IsDefined)
          Linked.insert(Name);
        else
          Waiting.emplace_back(Name, chipsOf(Object.RelocatableImages));
      }
  // The first object decides: it is the program's own, where a later library
  // may have been built for every chip there is.
  for (const auto &[Symbol, Chips] : Waiting)
    if (Survey.UnlinkedChips.empty() && !Linked.contains(Symbol))
      Survey.UnlinkedChips = Chips;
  Survey.NeedsLibomp =
      std::ranges::any_of(filesOf(Words, ".so"), loadsLibomp) ||
      (Survey.HasClangOpenMp &&
       std::ranges::any_of(filesOf(objectInputs(Words), ".a"),
                           isBoundToLibomp));
  return Survey;
}

} // namespace cf::driver
