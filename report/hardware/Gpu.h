// One device, through the driver. What it allocates lasts as long as the
// process. Every failure is an Error.

#pragma once

#include <cstdint>
#include <cuda.h>
#include <string>
#include <vector>

namespace cf::report {

class Gpu {
public:
  /// Each kernel takes its arguments as words of 64 bits.
  struct Launch {
    CUfunction Kernel = nullptr;
    uint32_t Ctas = 1;
    uint32_t Threads = 1;
    std::vector<uint64_t> Arguments = {};
    uint32_t SharedBytes = 0;
  };

  explicit Gpu(uint32_t Ordinal);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] uint32_t attribute(CUdevice_attribute Which) const;
  /// Zero at first.
  [[nodiscard]] uint64_t allocate(uint64_t Bytes) const;
  [[nodiscard]] uint64_t readWord(uint64_t Address) const;
  /// The entry `run` of the PTX.
  [[nodiscard]] CUfunction compile(const std::string &Ptx) const;
  /// Waits for it, and returns its seconds.
  double run(Launch L) const;

private:
  template <typename Function, typename... Ts>
  void call(const char *Name, Ts... Arguments) const;

  void *Library;
  CUdevice Device = 0;
  CUevent Start = nullptr;
  CUevent End = nullptr;
};

} // namespace cf::report
