// A file of the cache is named by a hash of all that its twin depends on. The
// helper writes it, whole or not at all, and removes the least recently used.

#include "runtime/attach/Rewrites.h"

#include "isa/cubin/Cubin.h"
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
  if (const std::string Home = environment("HOME"); !Folder.starts_with('/'))
    Folder = Home.starts_with('/') ? Home + "/.cache" : "";
  struct stat Helper = {};
  stat(helperPath().c_str(), &Helper);
  // The name of a probe's folder is a hash of what it holds.
  const std::string_view Probe =
      baseName(Session::get().settings().ProbeFolder);
  std::string Key;
  ByteWriter{Key}(Code.hash(), Request, Probe, uint64_t(Helper.st_size),
                  uint64_t(Helper.st_mtime), environment("CUDA_FORCE_PTX_JIT"));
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
    const int64_t Own =
        (steady_clock::now() - Start) / std::chrono::milliseconds(1);
    const int64_t Total = TotalMs += Own;
    const uint64_t Count = ++Kernels;
    if (Total / PeriodMs != (Total - Own) / PeriodMs)
      Session::guard([&] {
        Session::get().log(LogLevel::Info,
                           "rewriting machine code, which later runs take from "
                           "the cache: " +
                               std::to_string(Count) +
                               (Count == 1 ? " kernel in " : " kernels in ") +
                               std::to_string(Total / 1000) + " s");
      });
  }
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;

private:
  steady_clock::time_point Start = steady_clock::now();
};

/// Nothing if the helper cannot get the code that the driver runs.
std::optional<MachineTwin> ask(std::vector<std::string> Request,
                               const std::string &Place,
                               std::string_view Code) {
  Request.push_back("--output=" + Place);
  if (Place.empty())
    Request.pop_back();
  const HelperResult Result = runHelper(std::move(Request), Code);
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

const char *collectionOf(const Settings &Config) {
  if (Config.ProbesAlone == true && !Config.ProbeFolder.empty())
    return rewrite::WatchNames.front();
  // Each implies the one before.
  return rewrite::WatchNames[1 + Config.Warps + Config.Memory +
                             Config.Addresses + Config.Paths];
}

MachineTwin findTwin(const Image &Code, CUfunction Function,
                     const std::string &Name) {
  const Settings &Config = Session::get().settings();
  int Version = 0;
  if (driver().cuDriverGetVersion)
    driver().cuDriverGetVersion.ignoringFailure(&Version);
  const std::vector<std::string> OfLinked = {
      "rewrite", "--symbol=" + Name,
      "--arch=" + std::to_string(
                      attributeOf(Function, CU_FUNC_ATTRIBUTE_BINARY_VERSION)),
      "--release=" + std::to_string(Version / 1000) + "." +
          std::to_string(Version % 1000 / 10),
      std::string("--collect=") + collectionOf(Config)};
  std::vector<std::string> OfOwn = OfLinked;
  if (!Code.JitOptions.empty())
    OfOwn.push_back("--ptxas=" + join(Code.JitOptions, ","));
  OfOwn.push_back("--registers=" + std::to_string(attributeOf(
                                       Function, CU_FUNC_ATTRIBUTE_NUM_REGS)));
  const std::string OwnPlace = placeInCache(Code, OfOwn);
  const std::string LinkedPlace = placeInCache(Code, OfLinked);
  if (std::optional<MachineTwin> Kept = readCache(OwnPlace))
    return std::move(*Kept);

  const bool MayLink = Code.JitOptions.empty();
  std::optional<MachineTwin> Linked =
      MayLink ? readCache(LinkedPlace) : std::nullopt;
  if (!Linked) {
    const Progress Timed;
    const std::string_view Bytes = Code.bytes();
    if (std::optional<MachineTwin> Made = ask(OfOwn, OwnPlace, Bytes))
      return std::move(*Made);
    if (std::string Cubin;
        MayLink && !cubin::isElf(Bytes) &&
        compileImage(Cubin, std::string(Bytes),
                     Bytes.find('\0') == Bytes.npos) == CUDA_SUCCESS)
      Linked = ask(OfLinked, LinkedPlace, Cubin);
  }
  if (!Linked)
    throw Error("the driver does not give the machine code that it made");
  Session::get().logOnce(
      LogLevel::Warn,
      "some kernels come only as PTX, and are counted in what the driver's "
      "linker makes of that, which differs a little from what the program "
      "runs; build them for this GPU with -arch");
  return std::move(*Linked);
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
