// A file of the cache is named by a hash of all that its twin depends on. The
// helper writes it, whole or not at all, and removes the least recently used.

#include "runtime/attach/Rewrites.h"

#include "profile/format/ListingCodec.h"
#include "profile/model/SourceFiles.h"
#include "runtime/attach/Helper.h"
#include "runtime/core/Session.h"
#include "runtime/gpu/twins/PtxLoading.h"
#include "support/Bytes.h"
#include "support/Compression.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cf::runtime::gpu {
namespace {

using rewrite::MachineTwin;
using std::chrono::steady_clock;

/// Empty if the user has no cache.
std::string placeInCache(const Image &Code,
                         const std::vector<std::string> &Request) {
  std::string Folder = environment("XDG_CACHE_HOME");
  if (const std::string Home = environment("HOME");
      !Folder.starts_with('/'))
    Folder = Home.starts_with('/') ? Home + "/.cache" : "";
  struct stat Helper = {};
  stat(helperPath().c_str(), &Helper);
  int Driver = 0;
  if (driver().cuDriverGetVersion)
    driver().cuDriverGetVersion.ignoringFailure(&Driver);
  std::string Key;
  ByteWriter{Key}(Code.hash(), Request, uint64_t(Helper.st_size),
                  uint64_t(Helper.st_mtime), uint64_t(Driver));
  return Folder.empty() ? ""
                        : Folder + "/counterflow/rewrites/" +
                              std::to_string(hashBytes(Key));
}

std::optional<MachineTwin> readCache(const std::string &Path) try {
  const auto Bytes = profile::readRegularFile(Path, MaxPlainBytes);
  if (!Bytes)
    return std::nullopt;
  utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  return rewrite::decodeTwin(*Bytes);
} catch (const FormatError &) {
  return std::nullopt;
}

/// Says how far it has come, after every few seconds of rewriting.
class Progress {
public:
  Progress() = default;
  ~Progress() {
    constexpr int64_t PeriodMs = 3000;
    static constinit std::atomic<int64_t> TotalMs{0};
    static constinit std::atomic<uint64_t> Kernels{0};
    const int64_t Own = (steady_clock::now() - Start) / std::chrono::milliseconds(1);
    const int64_t Total = TotalMs += Own;
    const uint64_t Count = ++Kernels;
    if (Total / PeriodMs != (Total - Own) / PeriodMs)
      Session::guard([&] {
        Session::get().log(LogLevel::Info,
                           "rewriting machine code, which later runs take from "
                           "the cache: " + std::to_string(Count) +
                               (Count == 1 ? " kernel in " : " kernels in ") +
                               std::to_string(Total / 1000) + " s");
      });
  }
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;

private:
  steady_clock::time_point Start = steady_clock::now();
};

/// Nothing if the image has no cubin for the device.
std::optional<MachineTwin> ask(const std::vector<std::string> &Request,
                               std::string_view Code) {
  const HelperResult Result = runHelper(Request, Code);
  if (!Result.HasSucceeded) {
    const std::string_view Line = split(trim(Result.Messages), '\n').back();
    constexpr std::string_view Mark = "error: ";
    throw Error(Line.find(Mark) == Line.npos
                    ? "the rewriter was cut short"
                    : std::string(Line.substr(Line.find(Mark) + Mark.size())));
  }
  return Result.Output.empty()
             ? std::nullopt
             : std::optional(rewrite::decodeTwin(Result.Output));
}

MachineTwin findTwin(const Image &Code, CUfunction Function,
                     const std::string &Name) {
  const Settings &Config = Session::get().settings();
  const std::string_view Bytes = Code.bytes();
  const bool MustCompile = environment("CUDA_FORCE_PTX_JIT") == "1";
  std::vector<std::string> Request = {
      "rewrite", "--symbol=" + Name,
      "--arch=" + std::to_string(attributeOf(Function, CU_FUNC_ATTRIBUTE_BINARY_VERSION)),
      "--registers=" + std::to_string(attributeOf(Function, CU_FUNC_ATTRIBUTE_NUM_REGS)),
      std::string("--collect=") + (Config.Memory ? "memory" : Config.Warps ? "warps" : "counts")};
  const std::string Place = MustCompile ? "" : placeInCache(Code, Request);
  if (std::optional<MachineTwin> Kept = readCache(Place))
    return std::move(*Kept);
  if (!Place.empty())
    Request.push_back("--output=" + Place);

  const Progress Timed;
  const bool IsCubin = Bytes.starts_with("\177ELF");
  const bool IsPtx = !IsCubin && Bytes.find('\0') == Bytes.npos;
  if (!IsPtx && (IsCubin || !MustCompile))
    if (std::optional<MachineTwin> Made = ask(Request, Bytes))
      return std::move(*Made);
  if (std::string Cubin;
      !IsCubin && compileImage(Cubin, std::string(Bytes), IsPtx) == CUDA_SUCCESS)
    if (std::optional<MachineTwin> Made = ask(Request, Cubin))
      return std::move(*Made);
  throw Error("the driver does not give the machine code that it made");
}

} // namespace

MachineTwin twinOf(const Image &Code, CUfunction Function,
                   const std::string &Name) {
  MachineTwin Twin;
  profile::Listing Unit;
  try {
    Twin = findTwin(Code, Function, Name);
    Unit = profile::decodeListing(Twin.Listing);
  } catch (const Error &Why) {
    Unit = profile::refusedListing(Name, Why.what());
  }
  Unit.CodeHash = Code.hash();
  for (profile::SourceFile &File : Unit.Files) {
    if (File.IsSystem || File.Hash != 0)
      continue;
    if (const auto Text =
            profile::readRegularFile(File.Path, profile::MaxSourceBytes))
      profile::setSourceText(File, *Text);
    File.Text.clear();
  }
  Twin.Listing = profile::encodeListing(Unit);
  return Twin;
}

std::string withReplacement(const Image &Code) {
  constexpr int BadInputStatus = 2;
  Session &Owner = Session::get();
  const std::string &Text = Owner.settings().Replacement;
  if (Code.bytes().empty())
    return {};
  HelperResult Result;
  try {
    Result = runHelper({"rewrite", "--replace=" + Text}, Code.bytes());
  } catch (const Error &Why) {
    Owner.log(LogLevel::Error, Why.what());
  }
  [[maybe_unused]] const ssize_t Written =
      write(STDERR_FILENO, Result.Messages.data(), Result.Messages.size());
  if (!Result.HasSucceeded)
    std::_Exit(BadInputStatus);
  if (!Result.Output.empty())
    Owner.logOnce(LogLevel::Warn, profile::replacementNote(Text));
  return std::move(Result.Output);
}

} // namespace cf::runtime::gpu
