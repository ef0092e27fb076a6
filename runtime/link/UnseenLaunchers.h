// A file that holds none of our code launches kernels through a CUDA runtime of
// its own, or through the driver, out of our sight. Naming such files keeps a
// profile from passing for the whole run. They are only read, never changed.

#pragma once

#include "runtime/link/LoadedFile.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace cf::runtime::gpu {

/// Any thread may call any member.
class UnseenLaunchers {
public:
  /// The file's calls come to our wrappers.
  void exempt(const LoadedFile &File);
  /// The program has asked dlsym for a symbol.
  void noteLookup(std::string_view Symbol);
  /// Looks at the files that are loaded now.
  void search();
  /// Whether such a file is there, even if it has launched nothing so far.
  bool isAnyLoaded();
  /// The executable is exempt, and isAnyLoaded() is false.
  bool isAllSeen();
  /// All that was ever found: "cuBLAS, libsolver.so", or "".
  std::string names();

  /// For the child of a fork.
  void unlock() { new (&Mutex) std::mutex; }

private:
  /// An address alone may come to hold another file.
  using FileId = std::pair<uintptr_t, std::string>;

  /// A bit for each of NVIDIA's libraries.
  std::atomic<uint32_t> LookedUp{0};
  /// Twice the LoadedFile::changes() at the last isAllSeen(), plus its answer.
  std::atomic<uint64_t> AllSeen{0};
  std::mutex Mutex;
  std::set<FileId> Exempt;
  std::set<std::string> Found;
  /// What isAnyLoaded() found for each file.
  std::map<FileId, bool> UsesCuda;
};

/// The process's one.
UnseenLaunchers &unseenLaunchers();

} // namespace cf::runtime::gpu
