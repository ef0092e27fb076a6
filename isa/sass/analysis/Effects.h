// The registers that an instruction reads and writes.

#pragma once

#include "isa/sass/Instruction.h"

#include <bitset>

namespace cf::sass {

/// Numbers registers of all kinds: R, UR, P, UP and B, in this order.
struct RegisterId {
  static constexpr unsigned Starts[] = {0, 256, 512, 520, 528, 544};
  static constexpr unsigned Count = Starts[Atom::Convergence + 1];

  static unsigned of(Atom::Kind Is, unsigned Number) {
    return Starts[Is] + Number;
  }
  static Atom::Kind kind(unsigned Id);
  static std::string name(unsigned Id);
};
using RegisterSet = std::bitset<RegisterId::Count>;

/// Registers in a row, as `R4` is four in `LDG.128 R4`.
struct Access {
  static constexpr uint8_t OfGuard = 255;

  uint16_t First = 0;
  uint16_t Count = 1;
  /// An index into the operands. That of an implied register is their number.
  uint8_t Operand = 0;
  /// Otherwise it may take fewer.
  bool IsExact = true;

  [[nodiscard]] bool overlaps(const Access &Other) const {
    return First < Other.First + Other.Count && Other.First < First + Count;
  }
};

/// RZ and PT are left out, and so is what a called function does.
struct Effects {
  std::vector<Access> Reads;
  std::vector<Access> Writes;
  /// Also if that is RZ or PT.
  bool HasResult = false;

  explicit Effects(const Instruction &I);
};

RegisterSet setOf(const std::vector<Access> &Accesses);

/// Throws Error if a row of registers is not aligned, or runs past the last.
void checkRegisters(const Instruction &I);

} // namespace cf::sass
