// Exact reuse distances: how many other sectors were used since a sector's last
// use. A cache that keeps the last N hits just where that is less than N.
//
// Each sector has the time of its last use, and a Fenwick tree counts those
// times. They are renumbered whenever half are stale. So a use takes log n, and
// memory grows only with the different sectors.

#pragma once

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <vector>

namespace cf::report {

class ReuseStack {
public:
  /// For a first use, and for one past the stack's depth.
  static constexpr uint32_t Far = UINT32_MAX;

  struct Use {
    uint32_t Distance = Far;
    /// They last until the next use, and are 0 at first. They are the caller's.
    uint8_t *Flags = nullptr;
  };

  /// Distances from Depth on are Far.
  explicit ReuseStack(uint32_t Depth = uint32_t{1} << 30) : Depth(Depth) {}

  /// The sector's number is below 2^62.
  Use use(uint64_t Sector);

private:
  static constexpr unsigned SectorsOfLine = 4;
  struct Line {
    /// 0 for none.
    std::array<uint32_t, SectorsOfLine> Times = {};
    std::array<uint8_t, SectorsOfLine> Flags = {};
  };

  /// The sectors last used at that time or before.
  [[nodiscard]] uint32_t usedUpTo(uint32_t Time) const;
  void toggle(uint32_t Time, int Change);
  void renumber();

  uint32_t Depth;
  llvm::DenseMap<uint64_t, Line> Lines;
  /// A bit for each time, and the tree over their words.
  std::vector<uint64_t> IsLast;
  std::vector<uint32_t> Tree;
  uint32_t Now = 0;
  uint32_t Size = 0;
};

} // namespace cf::report
