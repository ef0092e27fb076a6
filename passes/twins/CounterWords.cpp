#include "passes/twins/CounterWords.h"

#include <algorithm>
#include <bit>

namespace cf::passes::twins {

/// So many counters of at most 1 fill two words of fields. Summing more words
/// costs more than transposing one word of bits.
static constexpr int MostFieldsOfOne = 10;

/// A word with this one counter.
static CounterWord wordFor(uint32_t Counter, CounterRange Range,
                           bool UsesBits) {
  constexpr uint32_t HalfOfWord = 1U << 31;
  // A warp's sum of twice as much still fits in 16 bits.
  constexpr uint32_t FullHalf = 1U << 10;
  unsigned BoundBits = Range.Bound == 0 ? 64 : std::bit_width(Range.Bound);
  unsigned SumBits = BoundBits + (32 - SummableBits);
  if (Range.Bound == 1 && UsesBits)
    return {.First = Counter, .FieldBits = 1};
  if (SumBits > 16 && Range.Step != 0 && Range.Step <= FullHalf)
    return {.First = Counter, .FieldBits = 16, .FullBits = 0x10000 - FullHalf};
  if (SumBits <= 32)
    return {.First = Counter, .FieldBits = SumBits};
  if (BoundBits > 32 && Range.Step != 0 && Range.Step <= HalfOfWord)
    return {.First = Counter, .CanBeLarge = true, .FullBits = HalfOfWord};
  return {
      .First = Counter, .Bits = BoundBits > 32 ? 64U : 32U, .CanBeLarge = true};
}

static bool join(CounterWord &Last, const CounterWord &Next) {
  unsigned Widest = std::max(Last.FieldBits, Next.FieldBits);
  if ((Last.FieldBits == 1) != (Next.FieldBits == 1) ||
      Last.First + Last.Fields != Next.First || (Last.Fields + 1) * Widest > 32)
    return false;
  // A field that can fill is never widened, since a word has two of them.
  Last.FullBits |= Next.FullBits << (Last.Fields * Widest);
  Last.FieldBits = Widest;
  ++Last.Fields;
  return true;
}

std::vector<CounterWord> packCounters(const CounterRanges &Ranges,
                                      unsigned Registers) {
  bool UsesBits = std::ranges::count(Ranges, 1, [](auto Entry) {
                    return Entry.second.Bound;
                  }) > MostFieldsOfOne;
  std::vector<CounterWord> Words;
  for (auto [Counter, Range] : Ranges) {
    CounterWord Word = wordFor(Counter, Range, UsesBits);
    if (!Words.empty() && join(Words.back(), Word))
      continue;
    if (Word.Bits / 32 > Registers)
      break;
    Registers -= Word.Bits / 32;
    Words.push_back(Word);
  }
  return Words;
}

unsigned registersOf(const std::vector<CounterWord> &Words) {
  unsigned Registers = 0;
  for (const CounterWord &Word : Words)
    Registers += Word.Bits / 32;
  return Registers;
}

} // namespace cf::passes::twins
