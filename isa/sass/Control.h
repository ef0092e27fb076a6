// An instruction's control field. The hardware does not track dependences: each
// instruction says how long the warp pauses after it, and which of six barriers
// it raises or waits for.

#pragma once

#include "isa/sass/Word.h"

#include <optional>
#include <string>

namespace cf::sass {

/// `[B0----5:R1:W2:Y:S04]`
struct Control {
  static constexpr unsigned Barriers = 6;
  static constexpr uint8_t AllBarriers = (1 << Barriers) - 1;
  static constexpr uint8_t LongestStall = 15;
  /// Longer stalls, and one of 0, can only be encoded with a yield.
  static constexpr uint8_t LongestStallWithoutYield = 11;
  /// Reuse flags follow the field, and belong to the operands.
  static constexpr unsigned FirstBit = 105;
  static constexpr unsigned FirstReuseBit = 122;
  static constexpr unsigned ReuseBits = 4;

  /// It is issued once these barriers are down.
  uint8_t Waits = 0;
  /// Up until it has read its operands, and until it has written its results.
  std::optional<uint8_t> ReadBarrier = {};
  std::optional<uint8_t> WriteBarrier = {};
  /// The scheduler prefers another warp next.
  bool Yields = false;
  /// The cycles until the warp's next instruction.
  uint8_t Stall = 1;
  /// An instruction with no reuse flags may use their bits to group itself with
  /// others, as texture fetches do. It is a last part, such as `:G4`.
  uint8_t Group = 0;

  /// It has no Group, since only the form tells that from reuse flags.
  static Control of(Word W);
  /// Throws Error with the cause.
  static Control parse(std::string_view Text);

  void writeTo(Word &W) const;
  [[nodiscard]] std::string text() const;
  /// The barriers that it raises, as a mask.
  [[nodiscard]] uint8_t raised() const;
  /// The write barrier alone, as a mask.
  [[nodiscard]] uint8_t written() const {
    return WriteBarrier ? 1 << *WriteBarrier : 0;
  }

  bool operator==(const Control &) const = default;
};

} // namespace cf::sass
