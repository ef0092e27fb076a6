// The 128 bits of a machine instruction, from sm_70 on.

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cf::sass {

inline constexpr uint32_t FirstArchitecture = 70;

struct Word {
  static constexpr unsigned Bits = 128;
  static constexpr uint32_t Bytes = 16;

  uint64_t Low = 0;
  uint64_t High = 0;

  /// A field must lie in one half.
  [[nodiscard]] uint64_t field(unsigned First, unsigned Width) const {
    return (First < 64 ? Low : High) >> First % 64 & ~0ULL >> (64 - Width);
  }
  void setField(unsigned First, unsigned Width, uint64_t Value) {
    (First < 64 ? Low : High) ^=
        (field(First, Width) ^ (Value & ~0ULL >> (64 - Width))) << First % 64;
  }
  [[nodiscard]] bool bit(unsigned Index) const { return field(Index, 1) != 0; }
  [[nodiscard]] Word flipped(unsigned Index) const {
    Word Other = *this;
    Other.setField(Index, 1, bit(Index) ? 0 : 1);
    return Other;
  }
  /// With the bits of Other where Mask has a 1.
  [[nodiscard]] Word merged(Word Other, Word Mask) const {
    return {(Low & ~Mask.Low) | (Other.Low & Mask.Low),
            (High & ~Mask.High) | (Other.High & Mask.High)};
  }
  auto operator<=>(const Word &) const = default;

  [[nodiscard]] uint64_t opcode() const { return Low & 0xfff; }
  /// `pmevent.mask 0`, which does nothing.
  [[nodiscard]] bool isEmptyEvent() const {
    return opcode() == 0x801 && Low >> 32 == 0;
  }
  [[nodiscard]] bool isYield() const { return opcode() == 0x946; }
  /// BRA, BRX, JMP, JMX, EXIT or RET, in any of their forms.
  [[nodiscard]] bool endsBlock() const {
    constexpr uint64_t Ends[] = {0x147, 0x149, 0x14a, 0x14c, 0x14d, 0x150};
    return std::ranges::count(Ends, Low & 0x1ff) != 0;
  }
  /// The fields for scheduling stay.
  void makeNop() { *this = {0x7918, High >> 41 << 41}; }
};

inline std::vector<Word> decode(std::string_view Bytes) {
  std::vector<Word> Code(Bytes.size() / sizeof(Word));
  std::copy_n(Bytes.begin(), Code.size() * sizeof(Word),
              reinterpret_cast<char *>(Code.data()));
  return Code;
}

/// A view of Code.
inline std::string_view encode(const std::vector<Word> &Code) {
  return {reinterpret_cast<const char *>(Code.data()),
          Code.size() * sizeof(Word)};
}

} // namespace cf::sass
