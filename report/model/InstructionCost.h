// The FLOPs and bytes of counted instructions. What cannot be known of one is
// missing from every sum that it is a part of.

#pragma once

#include "profile/model/Tallies.h"

#include <array>
#include <span>

namespace cf::report {

using ptx::ClassCount;
using ptx::InstructionClass;
using ptx::Precision;

enum class Space : uint8_t { Global, Shared, Local, Const, Generic, Tensor };

/// Its opcode is in capitals.
bool isMachineCode(const profile::Instruction &I);
/// ptx::factsOf or sass::factsOf, with a cache.
const ptx::OpcodeFacts &factsOf(const profile::Instruction &I);
/// These two are as in isa/ptx/Measures.h, for either kind of code.
profile::Measure measureOf(const profile::Instruction &I, profile::Measure Of);
std::optional<uint32_t> fixedValueOf(const profile::Instruction &I,
                                     profile::Measure Of);

/// Why a figure is missing, from the cause that a user can best remove.
enum class Gap : uint8_t {
  None,
  /// It needs a tally that the profile lacks.
  NotTallied,
  /// Neither the instruction nor its operands tell.
  NotTold,
  UnknownOpcode,
};

/// A number that may be missing.
struct Figure {
  uint64_t Sum = 0;
  Gap Why = Gap::None;

  Figure &operator+=(const Figure &Other);
  [[nodiscard]] std::optional<uint64_t> value() const {
    return Why == Gap::None ? std::optional(Sum) : std::nullopt;
  }
};

/// A sum of instructions' costs.
struct Work {
  uint64_t Instructions = 0;
  std::array<Figure, 4> FlopsByPrecision = {};
  std::array<Figure, 6> BytesBySpace = {};
  /// The bytes in any space. A copy's bytes count once here, as they were read.
  Figure Bytes;

  Work &operator+=(const Work &Other);

  [[nodiscard]] std::optional<uint64_t> flops() const;
  [[nodiscard]] std::optional<uint64_t> flops(Precision P) const {
    return FlopsByPrecision[static_cast<size_t>(P)].value();
  }
  [[nodiscard]] std::optional<uint64_t> bytes(Space S) const {
    return BytesBySpace[static_cast<size_t>(S)].value();
  }
  [[nodiscard]] std::optional<uint64_t> globalOrGenericBytes() const;
  /// FLOPs for each global or generic byte, if there are any.
  [[nodiscard]] std::optional<double> intensity() const;
};

/// Gives the cost of each instruction of a function, once. Instructions that
/// share a tally have one opcode and position, and the first gets it whole.
class CostMeter {
public:
  /// Sums are those of the function's tallies, or empty if they are unknown.
  CostMeter(const profile::Function &F, std::span<const uint64_t> Sums);

  /// Count is that of the instruction's block, and not 0.
  Work costOf(const profile::Instruction &I, uint64_t Count);

private:
  Figure figureOf(const profile::Instruction &I, uint64_t Count,
                  ptx::Amount Part, std::vector<uint32_t> &Used) const;

  profile::TallyIndex Index;
  /// The part of each tally that no instruction has been given yet.
  std::vector<uint64_t> Left;
};

} // namespace cf::report
