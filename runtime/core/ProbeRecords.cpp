// Takes a probe's records from its ring, and formats its printf. A wild write
// can put anything there, so every length and address is checked.

#include "runtime/core/Probe.h"

#include <bit>
#include <cstdio>
#include <utility>

namespace cf::runtime {

using namespace probe::abi;

bool Probe::takeRecords(Memory &M) {
  /// Room is announced in steps, and the lock let go.
  constexpr uint64_t StepWords = RingWords / 16;
  const auto WordAt = [&M](uint64_t Place) -> std::optional<uint32_t> {
    const uint64_t Word = std::atomic_ref(M.Records->Words[Place % RingWords])
                              .load(std::memory_order_acquire);
    return static_cast<uint32_t>((Place >> RingBits) + 1) == Word >> 32
               ? std::optional<uint32_t>(Word)
               : std::nullopt;
  };
  const uint64_t Start = M.Taken;
  std::array<std::array<uint32_t, MostRecordWords>, WarpLanes> Batch;
  for (bool IsWhole = !IsClosed; IsWhole && M.Taken - Start < StepWords;) {
    uint64_t Place = M.Taken;
    const auto Kind = WordAt(Place++);
    const auto Size = WordAt(Place++);
    if (!Kind || !Size)
      break;
    const uint32_t Lanes = std::min(*Size & 0xff, WarpLanes);
    const uint32_t Words = std::min(*Size >> 8, MostRecordWords);
    for (uint32_t Word = 0; Word < Words && IsWhole; ++Word)
      for (uint32_t Lane = 0; Lane < Lanes; ++Lane) {
        const auto Value = WordAt(Place++);
        IsWhole &= Value.has_value();
        Batch[Lane][Word] = Value.value_or(0);
      }
    if (!IsWhole)
      break;
    M.Taken = Place;
    for (const auto &Record : std::span(Batch).first(Lanes))
      if (*Kind == PrintKind)
        print(M, std::span(Record).first(Words));
      else if (!Host || !Host->Take(*Kind, Record.data()))
        Owner.logOnce(LogLevel::Warn,
                      path() + " sends records that no CF_ON_RECORD takes");
  }
  if (M.Taken == Start)
    return false;
  std::atomic_ref(M.Records->Limit) = M.Taken + RingWords;
  return true;
}

void Probe::print(const Memory &From, std::span<const uint32_t> Words) const {
  struct Argument {
    uint32_t Kind = Whole;
    uint64_t Bits = 0;
  };
  const auto Next = [&Words]() -> Argument {
    if (Words.size() < 3)
      return {};
    const auto Own = std::exchange(Words, Words.subspan(3));
    return {Own[0], uint64_t{Own[2]} << 32 | Own[1]};
  };
  const auto TextOf = [&](Argument A) -> const char * {
    if (A.Kind == Pointer && A.Bits - From.Address < stateBytes())
      return &Image.State[A.Bits - From.Address];
    const auto Found = SitesById.find(A.Bits);
    return A.Kind < KernelOf || Found == SitesById.end() ? "(no text)"
           : A.Kind == KernelOf                          ? Found->second->Kernel
           : A.Kind == OpcodeOf                          ? Found->second->Opcode
                                                         : Found->second->File;
  };
  std::string_view Format = TextOf(Next());
  flockfile(stdout);
  while (!Format.empty()) {
    const size_t Start = std::min(Format.find('%'), Format.size());
    const size_t End =
        Format.find_first_not_of("-+ #.*0123456789hljzt", Start + 1);
    std::fwrite(Format.data(), 1, Start, stdout);
    if (End == Format.npos)
      break;
    std::string One;
    for (const char C : Format.substr(Start, End + 1 - Start))
      One += C == '*' ? std::to_string(static_cast<int16_t>(Next().Bits))
                      : std::string(1, C);
    const auto IsAmong = [&](std::string_view Letters) {
      return Letters.find(One.back()) != Letters.npos;
    };
    if (One.back() == 's' && One.find('l') == One.npos)
      std::printf(One.c_str(), TextOf(Next()));
    else if (IsAmong("aAeEfFgG"))
      std::printf(One.c_str(), std::bit_cast<double>(Next().Bits));
    else if (IsAmong("cdiopuxX"))
      std::printf(One.c_str(), Next().Bits);
    else
      std::fputs(One == "%%" ? "%" : One.c_str(), stdout);
    Format.remove_prefix(End + 1);
  }
  funlockfile(stdout);
}

} // namespace cf::runtime
