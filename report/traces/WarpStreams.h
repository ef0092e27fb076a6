// A launch's records, sorted by CTA and warp into a temporary file. In memory
// there is only a word for each warp, so any warp can be read at any time.

#pragma once

#include "report/traces/TracedLaunches.h"

#include <array>

namespace cf::report {

/// Any thread may read. Throws FileError and FormatError.
class WarpStreams {
public:
  enum class Keep : uint8_t {
    /// Requests of global and local memory.
    Cached,
    Everything
  };

  class Cursor {
  public:
    /// Null at the end. It lasts until the next call.
    const profile::WarpRequest *next();

  private:
    friend class WarpStreams;
    void take(void *Into, size_t Bytes);

    int File = -1;
    uint64_t Offset = 0;
    uint64_t End = 0;
    std::string Buffer;
    size_t Used = 0;
    profile::WarpRequest Latest;
    std::array<uint64_t, 32> List;
  };

  WarpStreams(const TracedLaunch &L, Keep Kept);

  /// Those that have records, in their order.
  [[nodiscard]] const std::vector<uint64_t> &ctas() const { return Ctas; }
  /// Index is into ctas().
  [[nodiscard]] Cursor open(size_t Index, uint32_t Warp) const;
  /// A measure of a CTA's work.
  [[nodiscard]] uint64_t bytesOf(size_t Index) const {
    return Starts[(Index + 1) * Warps] - Starts[Index * Warps];
  }

  const uint32_t Warps;

private:
  std::vector<uint64_t> Ctas;
  /// For each warp, and the end.
  std::vector<uint64_t> Starts;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> Sorted;
};

} // namespace cf::report
