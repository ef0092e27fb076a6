#include "report/traces/Parallel.h"

#include "llvm/ADT/ScopeExit.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <sched.h>
#include <semaphore>
#include <vector>

namespace cf::report {

size_t usableCores() {
  constexpr int Most = 64;
  cpu_set_t Allowed;
  return sched_getaffinity(0, sizeof Allowed, &Allowed) == 0
             ? std::min(CPU_COUNT(&Allowed), Most)
             : 1;
}

void forEachInParallel(size_t Count, const std::function<void(size_t)> &Work,
                       size_t MostThreads) {
  std::atomic<size_t> Next = 0;
  const auto Take = [&] {
    try {
      for (size_t Index = Next++; Index < Count; Index = Next++)
        Work(Index);
    } catch (...) {
      Next = Count;
      throw;
    }
  };
  static std::counting_semaphore<> Idle(usableCores() - 1);
  std::vector<std::future<void>> Helpers;
  while (Helpers.size() + 1 < std::min(Count, MostThreads) &&
         Idle.try_acquire())
    Helpers.push_back(std::async(std::launch::async, [&] {
      const llvm::scope_exit Leave([] { Idle.release(); });
      Take();
    }));
  Take();
  for (std::future<void> &Helper : Helpers)
    Helper.get();
}

} // namespace cf::report
