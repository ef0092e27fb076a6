// A machine instruction as text, taken apart.
//
// In `@!P0 LDG.E R2, desc[UR4][R6.64+0x10]`, the second operand has the pattern
// `desc[R+UR+#][R.64+#]` and five atoms: RZ, UR4, 0, R6 and 16. Brackets always
// have a register and a number, since nvdisasm leaves out RZ and 0.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cf::sass {

/// A register or a number.
struct Atom {
  enum Kind : uint8_t {
    Register,
    UniformRegister,
    Predicate,
    UniformPredicate,
    /// B0, for BSSY and BSYNC.
    Convergence,
    /// SB0, a barrier of the control field.
    Scoreboard,
    /// Written with 0x. It gives the bits, also of a floating-point field.
    Hexadecimal,
    /// Real has its value. So has Value, if IsWhole.
    Decimal,
    /// `+QNAN(0x7ff00000)`. Value has the bits, or 0 if they are not given.
    NotANumber,
  };
  /// The numbers of RZ and URZ, and of PT and UPT.
  static constexpr int64_t Zero = 255;
  static constexpr int64_t True = 7;

  Kind Is = Hexadecimal;
  bool IsWhole = true;
  /// Its place in the operand's text. Length is 0 if it was left out.
  uint16_t Start = 0;
  uint16_t Length = 0;
  int64_t Value = 0;
  double Real = 0;

  [[nodiscard]] bool isNumber() const { return Is >= Hexadecimal; }
  [[nodiscard]] bool isPredicate() const {
    return Is == Predicate || Is == UniformPredicate;
  }
  /// RZ, URZ, PT or UPT.
  [[nodiscard]] bool isConstantRegister() const {
    return Is <= UniformPredicate && Value == (isPredicate() ? True : Zero);
  }
};

/// `R4`, `UPT`
std::string registerName(Atom::Kind Is, int64_t Number);

/// A number that is given by name: `(.L_a0), 32@lo((table + 0x8)).
struct Reference {
  enum Half : uint8_t { Whole, Low, High };

  Half Part = Whole;
  /// A label or a symbol.
  std::string Name;
  int64_t Addend = 0;
  /// The addend is this label's offset: `(kernel + .L_a0@srel)`.
  std::string AddedLabel = {};

  [[nodiscard]] std::string text() const;
  bool operator==(const Reference &) const = default;
};

/// A symbol as one word, with `\xNN` for each byte that cannot be part of one.
std::string escapeName(std::string_view Name);

struct Operand {
  enum Flag : uint8_t { Minus, Absolute, Not, Invert, Reuse, FlagCount };

  /// As it was written.
  std::string Text;
  std::string Pattern;
  std::vector<Atom> Atoms;
  /// A bit for each Flag.
  uint8_t Flags = 0;
  /// No comma stands before it, as in `BRX R2 -0x40`.
  bool FollowsBlank = false;
  /// It stands for the last atom, which is 0 until it is resolved.
  std::optional<Reference> Named;

  [[nodiscard]] bool has(Flag F) const { return Flags >> F & 1; }
  /// Whether it is one atom of this kind, with no brackets.
  [[nodiscard]] bool is(Atom::Kind K) const {
    return Atoms.size() == 1 && Atoms[0].Is == K;
  }
  [[nodiscard]] bool isNumber() const { return Pattern == "#"; }
  [[nodiscard]] bool isPredicate() const {
    return Atoms.size() == 1 && Atoms[0].isPredicate();
  }
  [[nodiscard]] bool isConstant() const { return Pattern.starts_with("c["); }
  /// Puts a name in the place of its last number.
  void refer(const Reference &To);
};

struct Instruction {
  /// A predicate. Without one, it always runs.
  std::optional<Operand> Guard;
  /// With its modifiers: `LDG.E.64`.
  std::string Opcode;
  std::vector<Operand> Operands;
  /// The labels of a BRX's jump table, in order.
  std::vector<std::string> Targets;
  /// The uniform register that describes a global access on sm_8x, where
  /// nvdisasm does not show it.
  std::optional<uint8_t> Descriptor;

  /// `LDG`
  [[nodiscard]] std::string_view mnemonic() const {
    return std::string_view(Opcode).substr(0, Opcode.find('.'));
  }
  /// Whether the mnemonic is among Names, as for isAmong.
  [[nodiscard]] bool is(std::string_view Names) const;
  [[nodiscard]] std::vector<std::string_view> modifiers() const;
  /// Whether any modifier is among Names.
  [[nodiscard]] bool has(std::string_view Names) const;
  /// Whether its guard can be false.
  [[nodiscard]] bool isGuarded() const;
  [[nodiscard]] bool hasReuse() const;
  /// Whether an operand is a label or a symbol.
  [[nodiscard]] bool hasName() const;

  /// The opcode and the operands' patterns: `FADD.FTZ R,R,c[R+#][R+#]`.
  /// Instructions of one form differ only in their atoms and flags.
  [[nodiscard]] std::string form() const;
  /// With its semicolon.
  [[nodiscard]] std::string text() const;
};

} // namespace cf::sass
