// The loader binds most imports at their first use, so a file's slots tell what
// it has never called. Where it bound them all at once, all count as called,
// unless the file is ours and they are watched.

#include "runtime/link/UnseenLaunchers.h"

#include "runtime/gpu/backend/Front.h"
#include "runtime/link/NvidiaFiles.h"
#include "runtime/link/WatchedImports.h"
#include "support/Strings.h"

#include <algorithm>

namespace cf::runtime::gpu {
namespace {

bool isLaunchCall(std::string_view Name) {
  return isAmong(Name,
                 "cuLaunch cudaLaunchKernel* __cudaLaunchKernel* "
                 "cudaLaunchCooperative* cudaGraphLaunch* cuLaunchKernel* "
                 "cuLaunchCooperative* cuLaunchGrid* cuGraphLaunch*");
}

bool isLookupCall(std::string_view Name) {
  return isAmong(Name,
                 "dlsym* dlvsym* cuGetProcAddress* cudaGetDriverEntryPoint*");
}

/// A static CUDA runtime looks the driver's calls up, and so holds their names.
bool hasReachedALaunchCall(const LoadedFile &File) {
  bool Launches = false;
  bool LooksUp = false;
  File.forEachImport([&](const LoadedFile::Import &I) {
    Launches |= isLaunchCall(I.Name) && File.isBound(I);
    LooksUp |= isLookupCall(I.Name) && File.isBound(I);
  });
  return Launches || (LooksUp && File.hasText("cuLaunchKernel"));
}

bool mayCallCuda(const LoadedFile &File) {
  bool Imports = false;
  bool LooksUp = false;
  File.forEachImport([&](const LoadedFile::Import &I) {
    Imports |= isAmong(I.Name, "cuda* cuMem*");
    LooksUp |= isLookupCall(I.Name);
  });
  return Imports || (LooksUp && File.hasText("cuMemAlloc"));
}

/// These calls of NVIDIA's libraries launch nothing. Programs often make them
/// at their start, whether or not they go on to use the library.
bool onlyKeepsState(std::string_view Name) {
  const std::string_view Rest = Name.substr(
      std::min(Name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), Name.size()));
  return isAmong(Rest, "Create Create_v2 LtCreate DnCreate SpCreate Destroy* "
                       "LtDestroy DnDestroy SpDestroy GetVersion* GetProperty "
                       "GetError* GetStatus* SetStream* DnSetStream") ||
         isAmong(Name, "cublasSet* cublasGet* cublasLtGet* cublasLtMatmulDesc* "
                       "cublasLtMatmulPreference* cublasLtMatrixLayout*");
}

/// A library that no file needs was opened with dlopen, and so for a purpose.
bool wasCalled(const LoadedFile &Library) {
  bool IsNeeded = false;
  bool IsBound = hasWatchedCallOf(Library);
  LoadedFile::forEach([&](const LoadedFile &Caller) {
    IsNeeded |= Caller.needs(Library.name());
    if (!nvidiaLibraryIn(Caller))
      Caller.forEachImport([&](const LoadedFile::Import &I) {
        IsBound |= Library.holds(*I.Slot) && !onlyKeepsState(I.Name);
      });
  });
  return IsBound || !IsNeeded;
}

bool isDriverLoaded() {
  bool IsLoaded = false;
  LoadedFile::forEach([&](const LoadedFile &File) {
    IsLoaded |= File.name().starts_with("libcuda.so");
  });
  return IsLoaded;
}

} // namespace

void UnseenLaunchers::exempt(const LoadedFile &File) {
  if (File.isBoundAtOnce())
    LoadedFile::forEach([&](const LoadedFile &Library) {
      if (nvidiaLibraryIn(Library))
        File.forEachImport([&](const LoadedFile::Import &I) {
          if (Library.holds(*I.Slot) && !onlyKeepsState(I.Name))
            watchImport(File, I);
        });
    });
  const std::scoped_lock Lock(Mutex);
  Exempt.emplace(File.base(), File.name());
  AllSeen = 0;
}

void UnseenLaunchers::noteLookup(std::string_view Symbol) {
  for (size_t Index = 0; Index < NvidiaLibraries.size(); ++Index)
    if (Symbol.starts_with(NvidiaLibraries[Index].Prefix) &&
        !onlyKeepsState(Symbol))
      LookedUp |= 1U << Index;
}

void UnseenLaunchers::search() {
  if (!isDriverLoaded())
    return;
  LoadedFile::forEach([this](const LoadedFile &File) {
    const std::scoped_lock Lock(Mutex);
    const std::string Name(File.name());
    if (isPartOfCuda(File) || Exempt.contains({File.base(), Name}))
      return;
    if (const NvidiaLibrary *Library = nvidiaLibraryIn(File)) {
      if ((LookedUp >> (Library - NvidiaLibraries.data()) & 1) != 0 ||
          wasCalled(File))
        Found.emplace(Library->Name);
    } else if (hasReachedALaunchCall(File)) {
      Found.insert(Name.empty() ? "the executable" : Name);
    }
  });
}

bool UnseenLaunchers::isAnyLoaded() {
  bool IsAny = false;
  LoadedFile::forEach([&](const LoadedFile &File) {
    const std::scoped_lock Lock(Mutex);
    const FileId Id{File.base(), File.name()};
    if (IsAny || Exempt.contains(Id))
      return;
    const auto [Entry, IsNew] = UsesCuda.try_emplace(Id);
    if (IsNew)
      Entry->second =
          !isPartOfCuda(File) && (nvidiaLibraryIn(File) || mayCallCuda(File));
    IsAny = Entry->second;
  });
  return IsAny;
}

bool UnseenLaunchers::isAllSeen() {
  const uint64_t Changes = LoadedFile::changes();
  if (const uint64_t Known = AllSeen; Known / 2 == Changes)
    return Known % 2 != 0;
  bool IsAll = !isAnyLoaded();
  const std::scoped_lock Lock(Mutex);
  IsAll &= std::ranges::any_of(
      Exempt, [](const FileId &File) { return File.second.empty(); });
  AllSeen = (2 * Changes) + (IsAll ? 1 : 0);
  return IsAll;
}

std::string UnseenLaunchers::names() {
  const std::scoped_lock Lock(Mutex);
  return join({Found.begin(), Found.end()}, ", ");
}

UnseenLaunchers &unseenLaunchers() {
  static auto *const Instance = new UnseenLaunchers;
  return *Instance;
}

bool front::hasUnseenCallers() { return unseenLaunchers().isAnyLoaded(); }

bool front::seesAllCalls() { return unseenLaunchers().isAllSeen(); }

std::string front::unseenLauncherNames() {
  unseenLaunchers().search();
  return unseenLaunchers().names();
}

void front::afterFork() { unseenLaunchers().unlock(); }

} // namespace cf::runtime::gpu
