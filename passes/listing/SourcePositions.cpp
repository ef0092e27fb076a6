#include "passes/listing/SourcePositions.h"

#include "passes/core/Options.h"
#include "profile/model/SourceFiles.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// clang loads the plugin before it reads any source.
const sys::TimePoint<> CompilerStart = std::chrono::system_clock::now();

SmallString<256> resolved(StringRef Path) {
  SmallString<256> Real;
  if (sys::fs::real_path(Path, Real))
    Real = Path;
  return Real;
}

bool isUnder(StringRef Path, StringRef Folder) {
  return Path.consume_front(Folder.rtrim('/')) && Path.starts_with("/");
}

/// Where a file may lie, given that -ffile-prefix-map may have renamed it.
SmallVector<std::string> placesOf(StringRef Path) {
  SmallVector<std::string> Places;
  for (StringRef Map : options::PrefixMaps) {
    auto [Old, Given] = Map.split('=');
    SmallString<256> New = Given;
    sys::path::remove_dots(New);
    if (New.empty() ? sys::path::is_relative(Path) : isUnder(Path, New))
      Places.push_back((Old + "/" + Path.drop_front(New.size())).str());
  }
  if (none_of(Places, [](StringRef Place) { return sys::fs::exists(Place); }))
    Places.push_back(Path.str());
  return Places;
}

bool wasSavedDuringCompilation(StringRef Path) {
  sys::fs::file_status Status;
  return !sys::fs::status(Path, Status) &&
         Status.getLastModificationTime() > CompilerStart &&
         Status.getLastModificationTime() <= std::chrono::system_clock::now();
}

/// Leaves the file without a hash unless it is sure to have the text that clang
/// read.
profile::SourceFile describeSource(const std::string &Path) {
  profile::SourceFile Unknown{Path, "", isSystemHeader(Path)};
  if (Unknown.IsSystem)
    return Unknown;
  profile::SourceFile File = Unknown;
  for (const std::string &Place : placesOf(Path)) {
    std::optional<std::string> Text =
        profile::readRegularFile(Place, profile::MaxSourceBytes);
    if (!Text)
      continue;
    uint64_t Earlier = File.Hash;
    profile::setSourceText(File, *Text);
    if (wasSavedDuringCompilation(Place) ||
        (Earlier != 0 && Earlier != File.Hash))
      return Unknown;
  }
  if (!options::EmbedSource)
    File.Text.clear();
  return File;
}

} // namespace

bool isSystemHeader(StringRef Path) {
  SmallString<256> Real = resolved(Path);
  return isUnder(Real, "/usr/include") ||
         any_of(options::SystemPrefixes, [&](StringRef Prefix) {
           return isUnder(Path, Prefix) || isUnder(Real, resolved(Prefix));
         });
}

std::string pathOf(const DIFile *File) {
  if (!File)
    return {};
  SmallString<256> Path = File->getFilename();
  if (!sys::path::is_absolute(Path)) {
    Path = File->getDirectory();
    sys::path::append(Path, File->getFilename());
  }
  // `..` behind a symbolic link does not simply cancel the name before it.
  SmallString<256> Short = Path;
  sys::path::remove_dots(Short, /*remove_dot_dot=*/true);
  bool IsSame = !sys::fs::exists(Path) || sys::fs::equivalent(Short, Path);
  return std::string(IsSame ? Short : resolved(Path));
}

SourcePositions::SourcePositions(profile::Listing &Listing) : Listing(Listing) {
  Listing.Positions.resize(1);
}

uint32_t SourcePositions::add(const DILocation *Location) {
  if (!Location)
    return 0;
  if (auto Known = ByLocation.find(Location); Known != ByLocation.end())
    return Known->second;

  // Line 0 is code merged from several lines. The call that it was inlined
  // into is still its place.
  uint32_t Index = add(Location->getInlinedAt());
  if (Location->getLine() != 0) {
    StringRef Name = Location->getScope()->getSubprogram()->getName();
    auto [Function, IsNewName] =
        Functions.try_emplace(Name, Listing.SourceFunctions.size());
    if (IsNewName)
      Listing.SourceFunctions.push_back(Name.str());
    profile::SourcePosition Position{addFile(Location->getFile()),
                                     Location->getLine(), Location->getColumn(),
                                     Function->second, Index};
    auto [Entry, IsNew] =
        ByContent.try_emplace({Position.File, Position.Line, Position.Column,
                               Position.Function, Position.InlinedAt},
                              Listing.Positions.size());
    if (IsNew)
      Listing.Positions.push_back(Position);
    Index = Entry->second;
  }
  return ByLocation[Location] = Index;
}

uint32_t SourcePositions::addFile(const DIFile *File) {
  if (auto Known = ByFile.find(File); Known != ByFile.end())
    return Known->second;
  std::string Path = pathOf(File);
  auto [Entry, IsNew] = Files.try_emplace(Path, Listing.Files.size());
  if (IsNew)
    Listing.Files.push_back(describeSource(Path));
  return ByFile[File] = Entry->second;
}

} // namespace cf::passes
