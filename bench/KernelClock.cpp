// Adds up the time that a process's kernels take, whoever compiled them. CUDA
// loads this library from CUDA_INJECTION64_PATH. At exit it appends a line of
// `launches nanoseconds name` for each kernel to the file KERNEL_CLOCK_FILE.

#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <string>

namespace {

struct Total {
  uint64_t Launches = 0;
  uint64_t Nanoseconds = 0;
};

struct State {
  std::mutex Mutex;
  std::map<std::string, Total> Totals;
};

/// It outlives the static destructors, which may run before the last flush.
State &state() {
  static State &Only = *new State;
  return Only;
}

void require(CUptiResult Result) {
  if (Result == CUPTI_SUCCESS)
    return;
  const char *Text = "unknown error";
  cuptiGetResultString(Result, &Text);
  std::fprintf(stderr, "kernel clock: %s\n", Text);
  std::_Exit(1);
}

void giveBuffer(uint8_t **Buffer, size_t *Bytes, size_t *MostRecords) {
  *Bytes = size_t{1} << 20;
  *Buffer = static_cast<uint8_t *>(std::malloc(*Bytes));
  *MostRecords = 0;
}

void takeBuffer(CUcontext, uint32_t, uint8_t *Buffer, size_t, size_t Bytes) {
  const std::scoped_lock Lock(state().Mutex);
  CUpti_Activity *Record = nullptr;
  while (cuptiActivityGetNextRecord(Buffer, Bytes, &Record) == CUPTI_SUCCESS) {
    const auto *Kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(Record);
    if (Record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
        Kernel->end < Kernel->start)
      continue;
    Total &Sum = state().Totals[Kernel->name];
    ++Sum.Launches;
    Sum.Nanoseconds += Kernel->end - Kernel->start;
  }
  std::free(Buffer);
}

void writeTotals() {
  require(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::scoped_lock Lock(state().Mutex);
  std::ofstream Out(std::getenv("KERNEL_CLOCK_FILE"), std::ios::app);
  for (const auto &[Name, Sum] : state().Totals)
    Out << Sum.Launches << ' ' << Sum.Nanoseconds << ' ' << Name << '\n';
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  require(cuptiActivityRegisterCallbacks(giveBuffer, takeBuffer));
  require(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  return std::atexit(writeTotals) == 0;
}
