// Expands a warp's records in a sass-trace into the instructions that it
// issued.

#pragma once

#include "isa/sass/Instruction.h"
#include "report/traces/WarpStreams.h"

#include <deque>

namespace cf::report {

/// A kernel's instructions, numbered as SiteFigures::Instruction.
struct FlatCode {
  struct Line {
    sass::Instruction Text;
    /// A function with a section of its own lies behind the kernel.
    uint64_t Offset = 0;
    /// Past the last instruction of its block.
    uint32_t BlockEnd = 0;
    bool IsGuarded = false;
  };

  /// The kernel is in machine code. Throws Error.
  explicit FlatCode(const KernelProfile &K);

  std::vector<Line> Lines;
};

struct Issued {
  uint32_t Instruction = 0;
  /// Those that are active, and whose guard holds.
  uint32_t Lanes = 0;
  /// Several for a copy, or a generic access that led to several spaces.
  std::span<const profile::WarpRequest> Requests;
};

/// Holds one warp's records. Its instructions come block by block, in the order
/// in which the parts of the warp entered those.
class IssuedCode {
public:
  /// Throws FormatError if the records do not fit the code.
  IssuedCode(const FlatCode &Code, WarpStreams::Cursor Records);

  [[nodiscard]] uint64_t size() const { return Size; }
  void forEach(const std::function<void(const Issued &)> &Take) const;

private:
  const FlatCode &Code;
  /// Each issue of a block, and then its other records.
  std::vector<profile::WarpRequest> Ordered;
  std::deque<std::array<uint64_t, 32>> Lists;
  uint64_t Size = 0;
};

} // namespace cf::report
