// The NVTX ranges that are open, and which of them a launch is in. A range gets
// its record only when something is launched in it.

#pragma once

#include "profile/model/Run.h"
#include "runtime/core/FunctionRef.h"

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace cf::runtime {

/// Any thread may call any member.
class OpenRanges {
public:
  /// The range is the calling thread's, or else that of all threads. `Domain`
  /// may be null, and must outlive it. Returns its id, which is never 0.
  uint64_t open(const std::string *Domain, std::string_view Name,
                bool IsOfThread);
  /// With an id, a range of all threads. Without, the calling thread's latest
  /// in the domain.
  void close(const std::string *Domain, std::optional<uint64_t> Id);

  [[nodiscard]] bool isUsed() const {
    return LastId.load(std::memory_order_relaxed) != 0;
  }
  /// The calling thread's ranges nest in the order of their opening. `Record`
  /// gets those that have no record yet, the outermost first. `IsCut` is set if
  /// some are left out.
  profile::RangeId
  innermost(FunctionRef<profile::RangeId, const profile::NvtxRange &> Record,
            bool &IsCut);

  /// For the child of a fork, whose profile starts empty. It holds the mutex.
  void forgetRecords();

  std::mutex Mutex;

private:
  struct Range {
    const std::string *Domain;
    std::string Name;
    /// By parent. That differs between threads, and once an older range ends.
    std::map<uint32_t, uint64_t> Records = {};
  };

  uint64_t callingThread();

  std::atomic<uint64_t> LastId{0};
  uint64_t LastThread = 0;
  /// By thread, which is 0 for all, and then by id.
  std::map<std::pair<uint64_t, uint64_t>, Range> Open;
  /// The ids in each stack, by thread and domain.
  std::map<std::pair<uint64_t, const std::string *>, std::vector<uint64_t>>
      Stacks;
};

} // namespace cf::runtime
