#include "rewrite/counting/Homes.h"

#include "abi/Abi.h"
#include "isa/sass/analysis/Effects.h"

#include "llvm/Support/MathExtras.h"

#include <set>

namespace cf::rewrite {
namespace {

constexpr unsigned UniformRegisters = 63;
/// The driver's functions are free to overwrite the registers below these.
constexpr unsigned FirstKeptAcrossCalls = 40;
constexpr unsigned BytesInRegister = 4;
/// A hook can then begin while two others wait for their results.
constexpr size_t MostTemporaries = 3;
/// From so many on, a warp is likely to leave in parts.
constexpr ptrdiff_t ManyExits = 4;
/// A word's place must fit the offset of an access.
constexpr uint32_t MostWords = 1 << 19;

class FreeRegisters {
public:
  explicit FreeRegisters(const KernelCode &Code) {
    for (unsigned Number = Code.CallsDriver ? FirstKeptAcrossCalls : 0;
         Number < UniformRegisters; ++Number)
      if (!Code.Named[sass::RegisterId::of(sass::Atom::UniformRegister,
                                           Number)])
        Free.insert(Number);
  }

  std::optional<unsigned> takePair() {
    for (auto Next = Free.rbegin(); Next != Free.rend(); ++Next)
      if (const unsigned Low = *Next; Low % 2 == 0 && Free.erase(Low + 1) != 0)
        return Free.extract(Low).value();
    return std::nullopt;
  }

  /// One that is in no pair, if there is any.
  std::optional<unsigned> takeOne() {
    if (Free.empty())
      return std::nullopt;
    const auto Single = std::ranges::find_if(
        Free, [&](unsigned Number) { return !Free.contains(Number ^ 1); });
    return Free.extract(Single == Free.end() ? std::prev(Free.end()) : Single)
        .value();
  }

  [[nodiscard]] size_t size() const { return Free.size(); }

private:
  std::set<unsigned> Free;
};

} // namespace

Homes::Homes(const KernelCode &Code, const HookPlan &Plan, double LeastWeight,
             MachineTwin &Twin)
    : Of(Plan.Counters.size()) {
  constexpr size_t Plenty = 16;
  FreeRegisters Free(Code);
  // Parts of a warp can be in different hooks at once.
  for (const ProbeCall &Call : Plan.Probed)
    for (std::vector<unsigned> &Pairs = OfProbe[Call.Body];
         Pairs.size() < Call.Body->Rows[sass::Atom::UniformRegister].size();) {
      const std::optional<unsigned> Pair = Free.takePair();
      if (!Pair)
        throw Refusal("it leaves too few uniform registers for the probe");
      Pairs.push_back(*Pair);
    }
  if (Free.size() >= 4)
    Shard = Free.takePair();
  while (Shard &&
         (Temporaries.size() < 2 ||
          (Temporaries.size() < MostTemporaries && Free.size() > Plenty)))
    Temporaries.push_back(*Free.takeOne());

  const bool Loops =
      std::ranges::any_of(Plan.Counters, [](const HookPlan::Counter &C) {
        return !C.IsSmall && C.Weight >= 1;
      });
  if (Shard && Free.size() > Plenty / 2 &&
      (Loops ||
       std::ranges::count(Plan.Hooks, Hook::Leave, &Hook::Is) >= ManyExits)) {
    Alive = Free.takeOne();
    MayBeUsual = !Loops;
  }

  std::vector<bool> CountsIssues(Of.size());
  for (const Hook &H : Plan.Hooks)
    if (H.Issues)
      CountsIssues[*H.Issues] = true;
  // By what each saves for the room that it takes.
  std::multimap<double, uint32_t, std::greater<>> Wanting;
  for (uint32_t Index = 0; Shard && Index < Of.size(); ++Index)
    if (const HookPlan::Counter &C = Plan.Counters[Index];
        C.Weight > LeastWeight)
      Wanting.emplace(C.IsSmall ? C.Weight * 2 : C.Weight, Index);
  std::vector<uint32_t> Small;
  std::vector<uint32_t> Large;
  for (const auto &[Gain, Index] : Wanting) {
    Home &H = Of[Index];
    if (Plan.Counters[Index].IsSmall) {
      H.Register = Small.size() % BytesInRegister == 0
                       ? Free.takeOne()
                       : Of[Small.back()].Register;
      if (H.Register) {
        H.Byte = Small.size() % BytesInRegister;
        Small.push_back(Index);
      }
      continue;
    }
    if (CountsIssues[Index] && !One)
      One = Free.takeOne();
    if (One || !CountsIssues[Index])
      H.Register = Free.takePair();
    if (H.Register)
      Large.push_back(Index);
    MayBeUsual &= !H.Register || Gain < 1;
  }

  uint32_t Words = 0;
  for (const uint32_t Index : Small) {
    if (Of[Index].Byte == 0)
      Registers.push_back({*Of[Index].Register, /*IsPair=*/false, Words});
    Of[Index].Word = Words++;
    // Being the heaviest, Unusual has a register if any of them has.
    const uint32_t OneThere = 1U << 8 * *Of[Index].Byte;
    if (Index == Plan.Unusual) {
      Registers.back().Initial = OneThere;
      Twin.Unusual = Index;
    }
    Twin.Usual.resize(Of.size());
    Twin.Usual[Index] = Plan.Counters[Index].Usual;
    Registers.back().Usual +=
        OneThere * (Index == Plan.Unusual ? 1 : Twin.Usual[Index]);
  }
  Words = llvm::alignTo(Words, BytesInRegister);
  for (const uint32_t Index : Large) {
    Registers.push_back({*Of[Index].Register, /*IsPair=*/true, Words});
    Of[Index].Word = Words++;
  }
  for (Home &H : Of) {
    if (!H.Register)
      H.Word = Words++;
    UsesMemory |= !H.Register && &H != &Of[abi::EscapeCounter];
    Twin.WordOf.push_back(H.Word);
  }
  for (uint32_t Index = abi::EscapeCounter + 1; Index < Of.size(); ++Index)
    if (const double Weight = Plan.Counters[Index].Weight; !Of[Index].Register)
      Twin.AddsOften |= Weight == 0 || Weight > ColdWeight;
  if (Words > MostWords)
    throw Refusal("it needs more than half a million counters");
  Twin.Words = Words;
  Twin.ShardWords =
      std::max<uint32_t>(llvm::alignTo(Words, 16), abi::SpreadShardWords);
  ShardBytes = Twin.ShardWords * sizeof(uint64_t);
}

} // namespace cf::rewrite
