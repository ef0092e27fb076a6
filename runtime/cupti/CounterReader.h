// The GPU's own counters of DRAM and caches, through CUPTI's range profiler.

#pragma once

#include "profile/model/Measurements.h"
#include "runtime/cupti/Library.h"

#include <memory>

namespace cf::runtime::cupti {

/// Counts all that one context does between push and pop. For one thread at a
/// time, while the context is current and idle. Every member throws Error.
class CounterReader {
public:
  /// How many ranges may wait for take().
  static constexpr size_t MostRanges = 256;

  virtual ~CounterReader() = default;

  virtual void push() = 0;
  virtual void pop() = 0;
  /// The figures of each range since the last call.
  virtual std::vector<std::vector<profile::HardwareValue>> take() = 0;
  /// Gives the counters back. Nothing may follow.
  virtual void release() = 0;
};

/// Throws Error.
std::unique_ptr<CounterReader>
makeCounterReader(const Library &Api, CUcontext Context, bool IsSecondPass);

} // namespace cf::runtime::cupti
