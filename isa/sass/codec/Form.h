// The encoding of all instructions that share an Instruction::form.

#pragma once

#include "isa/sass/Instruction.h"
#include "isa/sass/Word.h"

namespace cf::sass {

/// Where an atom or a flag is stored.
struct Field {
  enum class Format : uint8_t {
    Integer,
    Half,
    BFloat,
    Single,
    Double,
    Last = Double
  };
  struct Bit {
    uint8_t InValue = 0;
    uint8_t InWord = 0;
  };

  /// From the value's lowest. An atom with none cannot be changed.
  std::vector<Bit> Bits;
  /// The value's other bits.
  uint64_t Fixed = 0;
  Format Is = Format::Integer;
  bool IsSigned = false;
  /// It counts from the next instruction.
  bool IsRelative = false;

  /// The atom as a value of this format, at an instruction's Offset. Nothing if
  /// it has none. A decimal is rounded, unless IsExact.
  [[nodiscard]] std::optional<uint64_t> valueOf(const Atom &A, uint64_t Offset,
                                                uint32_t Architecture,
                                                bool IsExact) const;
};

struct Form {
  /// Between the guard and the control field.
  static constexpr unsigned FirstBit = 16;

  struct OperandFields {
    std::vector<Field> Atoms;
    /// By Operand::Flag.
    std::vector<Field> Flags = std::vector<Field>(Operand::FlagCount);
  };

  /// A word of the form.
  Word Example;
  /// The bits that the text does not show.
  Word Hidden;
  std::vector<OperandFields> Operands;

  /// The word for I at Offset, with the example's control field. Throws Error,
  /// naming the operand that does not fit.
  [[nodiscard]] Word encode(const Instruction &I, uint64_t Offset,
                            uint32_t Architecture) const;
  /// The bits of all atoms and flags.
  [[nodiscard]] Word operandBits() const;
  /// The slot of the reuse cache that an operand goes through, if any.
  [[nodiscard]] std::optional<unsigned> reuseSlot(size_t Operand) const;
};

} // namespace cf::sass
