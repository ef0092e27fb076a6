#include "isa/sass/Control.h"

#include "support/Errors.h"
#include "support/Strings.h"

#include <fmt/format.h>

namespace cf::sass {
namespace {

constexpr unsigned StallBit = Control::FirstBit;
/// It is set if the warp does not yield.
constexpr unsigned KeepBit = 109;
constexpr unsigned WriteBit = 110;
constexpr unsigned ReadBit = 113;
constexpr unsigned WaitsBit = 116;
constexpr uint8_t NoBarrier = 7;

std::optional<uint8_t> barrierAt(Word W, unsigned First) {
  const uint8_t Number = W.field(First, 3);
  return Number == NoBarrier ? std::nullopt : std::optional(Number);
}

std::optional<uint8_t> parseBarrier(std::string_view Text) {
  if (Text == "-")
    return std::nullopt;
  const auto Number = parseCount(Text);
  if (!Number || *Number >= Control::Barriers)
    throw Error(fmt::format("a barrier is 0 to 5 or -, not '{}'", Text));
  return *Number;
}

} // namespace

Control Control::of(Word W) {
  return {static_cast<uint8_t>(W.field(WaitsBit, Barriers)),
          barrierAt(W, ReadBit), barrierAt(W, WriteBit), !W.bit(KeepBit),
          static_cast<uint8_t>(W.field(StallBit, 4))};
}

Control Control::parse(std::string_view Text) {
  std::vector<std::string_view> Parts;
  if (Text.starts_with('[') && Text.ends_with(']'))
    Parts = split(Text.substr(1, Text.size() - 2), ':');
  std::ranges::transform(Parts, Parts.begin(), trim);
  Control C;
  if (Parts.size() == 6 && Parts[5].starts_with('G'))
    if (const auto Group = parseCount(Parts[5].substr(1));
        Group && *Group < 1 << ReuseBits) {
      C.Group = *Group;
      Parts.pop_back();
    }
  if (Parts.size() != 5 || !Parts[0].starts_with('B') ||
      !Parts[1].starts_with('R') || !Parts[2].starts_with('W') ||
      (Parts[3] != "Y" && Parts[3] != "-") || !Parts[4].starts_with('S'))
    throw Error(fmt::format(
        "a control field looks like [B0-----:R-:W1:Y:S04], not {}", Text));

  for (const char &Digit : Parts[0].substr(1))
    if (const auto Barrier = parseBarrier({&Digit, 1}))
      C.Waits |= 1 << *Barrier;
  C.ReadBarrier = parseBarrier(Parts[1].substr(1));
  C.WriteBarrier = parseBarrier(Parts[2].substr(1));
  C.Yields = Parts[3] == "Y";
  const auto Stall = parseCount(Parts[4].substr(1));
  if (!Stall || *Stall > LongestStall)
    throw Error(
        fmt::format("a stall is 0 to 15 cycles, not '{}'", Parts[4].substr(1)));
  C.Stall = *Stall;
  if (!C.Yields && (C.Stall == 0 || C.Stall > LongestStallWithoutYield))
    throw Error(fmt::format("a stall of {} cycles needs a Y", C.Stall));
  return C;
}

void Control::writeTo(Word &W) const {
  W.setField(StallBit, 4, Stall);
  W.setField(KeepBit, 1, Yields ? 0 : 1);
  W.setField(WriteBit, 3, WriteBarrier.value_or(NoBarrier));
  W.setField(ReadBit, 3, ReadBarrier.value_or(NoBarrier));
  W.setField(WaitsBit, Barriers, Waits);
  W.setField(FirstReuseBit, ReuseBits,
             W.field(FirstReuseBit, ReuseBits) | Group);
}

std::string Control::text() const {
  const auto Digit = [](std::optional<uint8_t> Barrier) {
    return static_cast<char>(Barrier ? '0' + *Barrier : '-');
  };
  std::string Waited(Barriers, '-');
  for (uint8_t Barrier = 0; Barrier < Barriers; ++Barrier)
    if (Waits >> Barrier & 1)
      Waited[Barrier] = Digit(Barrier);
  return fmt::format("[B{}:R{}:W{}:{}:S{:02}{}]", Waited, Digit(ReadBarrier),
                     Digit(WriteBarrier), Yields ? 'Y' : '-', Stall,
                     Group == 0 ? "" : fmt::format(":G{}", Group));
}

uint8_t Control::raised() const {
  return (ReadBarrier ? 1 << *ReadBarrier : 0) | written();
}

} // namespace cf::sass
