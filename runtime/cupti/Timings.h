// `time`: pairs CUPTI's activity records with the launches' numbers.

#pragma once

#include "runtime/cupti/Library.h"
#include "runtime/cupti/Measuring.h"

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

namespace cf::runtime::cupti {

/// One in a process, never destroyed. Any thread may call any member.
class Timings {
public:
  /// Throws Error.
  Timings(const Library &Api, Session &Owner);

  /// A launching call of the driver begins.
  void beginCall(uint32_t Correlation, bool IsNumbered);
  void endCall(const NumberedCall &Call);
  /// The program has waited for the device. What CUPTI holds would be lost in a
  /// fault, so it is written now, unless that would cost too much.
  void afterWait();
  /// Writes the records of all launches that have ended.
  void flush();

private:
  struct Record {
    uint32_t Correlation;
    const KnownKernel *Named;
    profile::Timing Fields;
    bool IsWhole;
  };

  struct Expected {
    /// The call has returned, so all its launches are known.
    bool HasEnded = false;
    std::list<NumberedCall::Numbered> Launches;
  };

  void takeBuffer(uint8_t *Buffer, size_t Bytes);
  void place(Record R);

  const Library &Api;
  Session &Owner;

  /// On the steady clock.
  std::atomic<std::chrono::nanoseconds> NextWrite{};

  std::mutex Mutex;
  std::unordered_map<uint32_t, Expected> Calls;
  /// The records that came before their call had returned.
  std::vector<Record> Early;
  /// Of the calls that have no numbers, and are in one.
  std::map<uint32_t, uint64_t> RangeOfCall;
  /// Whether profiling was on, from each call at which that changed.
  std::map<uint32_t, bool> Profiling{{0, true}};
};

} // namespace cf::runtime::cupti
