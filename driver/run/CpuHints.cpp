// Tells from the name of an undefined function which part of CUDA it is in.

#include "driver/run/Hints.h"

#include "support/FileSystem.h"
#include "support/Folders.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace cf::driver {
namespace {

struct Part {
  /// What follows the prefix in a name starts with a capital.
  std::string_view Prefix;
  /// The name must have one of these too, unless there are none.
  std::string_view Words;
  std::string_view Name;
};

constexpr Part Parts[] = {
    {"cuda", "Texture Surface Array ChannelDesc", "textures and surfaces"},
    {"cuda", "Graphics GL VDPAU External", "graphics interoperability"},
    {"cuda", "Ipc Shareable MemPoolExport MemPoolImport",
     "sharing between processes"},
    {"cuda", "", "this part of the runtime API"},
    {"cu", "", "the driver API"},
    {"cublas", "", "cuBLAS"},
    {"cudnn", "", "cuDNN"},
    {"cufft", "", "cuFFT"},
    {"cupti", "", "CUPTI"},
    {"curand", "", "cuRAND's host API"},
    {"cusolver", "", "cuSOLVER"},
    {"cusparse", "", "cuSPARSE"},
    {"cutensor", "", "cuTENSOR"},
    {"nccl", "", "NCCL"},
    {"npp", "", "NPP"},
    {"nppi", "", "NPP"},
    {"npps", "", "NPP"},
    {"nvJitLink", "", "nvJitLink"},
    {"nvjpeg", "", "nvJPEG"},
    {"nvrtc", "", "NVRTC"},
};

bool belongs(std::string_view Function, const Part &P) {
  if (!Function.starts_with(P.Prefix) || Function.size() == P.Prefix.size() ||
      !std::isupper(static_cast<unsigned char>(Function[P.Prefix.size()])))
    return false;
  return std::ranges::any_of(split(P.Words, ' '), [&](std::string_view Word) {
    return Function.find(Word) != std::string_view::npos;
  });
}

/// The symbol in a line of ld's, gold's or lld's, or nothing.
std::string_view undefinedSymbol(std::string_view Line) {
  for (std::string_view Lead : {"undefined reference to ", "undefined symbol: ",
                                "undefined hidden symbol: "}) {
    size_t At = Line.find(Lead);
    if (At == std::string_view::npos)
      continue;
    Line.remove_prefix(At + Lead.size());
    if (Line.starts_with('`') || Line.starts_with('\''))
      Line.remove_prefix(1);
    Line = Line.substr(0, Line.find('\''));
    // One with parameters is C++, and so the program's own.
    return Line.find('(') == std::string_view::npos ? Line : "";
  }
  return {};
}

} // namespace

/// By the name of their part.
static std::map<std::string_view, Arguments>
findMissingCalls(std::string_view Messages) {
  std::map<std::string_view, Arguments> Calls;
  for (std::string_view Line : splitLines(Messages)) {
    std::string Function(undefinedSymbol(Line));
    const Part *P = std::ranges::find_if(
        Parts, [&](const Part &Each) { return belongs(Function, Each); });
    if (P != std::end(Parts) &&
        std::ranges::count(Calls[P->Name], Function) == 0)
      Calls[P->Name].push_back(Function);
  }
  return Calls;
}

bool missesCudaCall(std::string_view Messages, const std::string &IncludeDir) {
  const auto Calls = findMissingCalls(Messages);
  if (Calls.empty())
    return false;
  for (const std::string &Header : namesIn(IncludeDir)) {
    const std::string Path = IncludeDir + "/" + Header;
    if (!Header.ends_with(".h") || !exists(Path))
      continue;
    const std::string Text = readFile(Path);
    for (const auto &[Part, Functions] : Calls)
      for (const std::string &Function : Functions)
        // A macro may add a suffix such as `_v2` to the declared name.
        if (Text.find(Function + "(") != std::string::npos ||
            Text.find(Function.substr(0, Function.find('_')) + "(") !=
                std::string::npos)
          return true;
  }
  return false;
}

Arguments cpuHintsFor(std::string_view Messages) {
  Arguments Hints;
  for (const auto &[Name, Functions] : findMissingCalls(Messages))
    Hints.push_back(fmt::format(
        "--cf-cpu lacks {}, and the program calls {}; build it for a GPU", Name,
        join(Functions, ", ")));
  return Hints;
}

} // namespace cf::driver
