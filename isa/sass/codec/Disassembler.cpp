#include "isa/sass/codec/Disassembler.h"

#include "isa/sass/Syntax.h"
#include "support/Errors.h"
#include "support/FileSystem.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <atomic>
#include <charconv>
#include <fmt/format.h>
#include <future>
#include <thread>

namespace cf::sass {
namespace {

constexpr Word Nop{0x7918, 0x000fc00000000000};

/// The index of the word whose address follows Marker.
std::optional<size_t> indexAfter(std::string_view Line,
                                 std::string_view Marker) {
  const size_t At = Line.find(Marker);
  size_t Address = 0;
  if (At == std::string_view::npos ||
      std::from_chars(Line.begin() + At + Marker.size(), Line.end(), Address,
                      16)
              .ec != std::errc())
    return std::nullopt;
  return Address / Word::Bytes;
}

/// nvdisasm prints no NaN's bits. Those that have a 0 behind the sign get them.
void addNanBits(Instruction &I, Word W) {
  const auto IsReal = [](const Operand &O) {
    return O.is(Atom::Decimal) || O.is(Atom::NotANumber);
  };
  const bool IsPair = std::ranges::count_if(I.Operands, IsReal) == 2;
  const unsigned Width = IsPair ? 16 : 32;
  unsigned First = 64;
  for (Operand &O : I.Operands) {
    First -= IsReal(O) && First > 32 ? Width : 0;
    if (O.is(Atom::NotANumber) &&
        W.field(First, Width - 1) != (1U << (Width - 1)) - 1)
      O = parseOperand(fmt::format("{}({:#x})", O.Text, W.field(First, Width)));
  }
}

std::optional<Instruction> readLine(std::string_view Line, Word W,
                                    uint32_t Architecture) try {
  if (Line.find("INVALID") != std::string_view::npos)
    return std::nullopt;
  Instruction I = parseInstruction(Line.substr(Line.find("*/") + 2));
  addNanBits(I, W);
  if (const auto First = descriptorBit(I, Architecture))
    I.Descriptor = W.field(*First, 6);
  return I;
} catch (const Error &) {
  // Such as the ???5 of a reserved value.
  return std::nullopt;
}

} // namespace

std::optional<unsigned> descriptorBit(const Instruction &I,
                                      uint32_t Architecture) {
  const auto IsPlainAddress = [](const Operand &O) {
    return O.Pattern == "[R.64+#]";
  };
  if (Architecture / 10 != 8 ||
      std::ranges::none_of(I.Operands, IsPlainAddress))
    return std::nullopt;
  if (I.is("LDG LD"))
    return 32;
  if (I.is("STG ST RED LDGSTS") || (I.is("ATOMG ATOM") && !I.has("CAS CAST")))
    return 64;
  return std::nullopt;
}

Disassembler::Disassembler(std::string Tool, uint32_t Architecture)
    : Tool(std::move(Tool)), Architecture(Architecture) {
  if (Architecture < OldestArchitecture)
    throw Error(
        fmt::format("sm_{} is too old: machine code is read from sm_{} on",
                    Architecture, OldestArchitecture));
}

void Disassembler::decodePiece(
    std::span<const Word> All, size_t First, size_t Count,
    std::span<std::optional<Instruction>> Results) const {
  const TemporaryFolder Scratch;
  const std::string Path = Scratch.path() + "/code";
  std::vector<Word> Words(&All[First], &All[First] + Count);
  std::vector<bool> IsIllegal(Count);
  const auto IsOurs = [&](std::optional<size_t> Index) {
    return Index && *Index >= First && *Index - First < Count &&
           !IsIllegal[*Index - First];
  };
  // With an illegal word, it prints only the addresses of all that are.
  for (;;) {
    writeFile(Path, encode(Words));
    const auto [Status, Text] = runProcess(
        {Tool, "--print-raw", "--binary",
         fmt::format("SM{}{}", Architecture, Architecture >= 90 ? "a" : ""),
         "--base-address", fmt::to_string(First * Word::Bytes), Path},
        Capture::Everything);
    bool HasLearnt = false;
    for (const std::string_view Line : splitLines(Text)) {
      const auto Index = indexAfter(Line, Status == 0 ? "/*" : "address 0x");
      if (!IsOurs(Index))
        continue;
      if (Status == 0) {
        Results[*Index] = readLine(Line, All[*Index], Architecture);
      } else {
        Words[*Index - First] = Nop;
        HasLearnt = IsIllegal[*Index - First] = true;
      }
    }
    if (Status == 0)
      return;
    if (!HasLearnt)
      throw Error(fmt::format(
          "nvdisasm cannot read code for sm_{}: {}", Architecture,
          Text.empty() ? fmt::format("its status is {}", Status)
                       : std::string(trim(splitLines(Text).front()))));
  }
}

std::vector<std::optional<Instruction>>
Disassembler::decode(std::span<const Word> Words) const {
  // A piece is worth a process of its own, and its text stays small.
  constexpr size_t SmallestPiece = 8'000;
  constexpr size_t LargestPiece = 100'000;
  const size_t Cores = std::max(1U, std::thread::hardware_concurrency());
  const size_t Piece =
      std::clamp(Words.size() / Cores + 1, SmallestPiece, LargestPiece);

  std::vector<std::optional<Instruction>> Results(Words.size());
  std::atomic<size_t> Next = 0;
  std::vector<std::future<void>> Workers;
  while (Workers.size() < Cores && Workers.size() * Piece < Words.size())
    Workers.push_back(std::async(std::launch::async, [&] {
      for (size_t First = 0; (First = Next.fetch_add(Piece)) < Words.size();)
        decodePiece(Words, First, std::min(Piece, Words.size() - First),
                    Results);
    }));
  for (auto &Worker : Workers)
    Worker.get();
  return Results;
}

} // namespace cf::sass
