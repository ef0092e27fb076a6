// The table of opcodes gives a factor and a measure. The measure's sum is in
// the instruction's text and its block's count, or else in a tally.

#include "report/model/InstructionCost.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Work.h"
#include "report/machine/Disassembly.h"
#include "report/model/Lists.h"
#include "support/Errors.h"
#include "support/Formatting.h"

#include <algorithm>
#include <cassert>
#include <unordered_map>

namespace cf::report {

using profile::Measure;

bool isMachineCode(const profile::Instruction &I) {
  return !I.Opcode.empty() && I.Opcode.front() >= 'A' &&
         I.Opcode.front() <= 'Z';
}

static ptx::OpcodeFacts factsOfMachineCode(const std::string &Text) try {
  return sass::factsOf(sass::parseInstruction(Text));
} catch (const Error &) {
  ptx::OpcodeFacts Facts;
  Facts.IsKnown = false;
  return Facts;
}

Measure measureOf(const profile::Instruction &I, Measure Of) {
  return isMachineCode(I) ? Of : ptx::measureIn(I, Of);
}

std::optional<uint32_t> fixedValueOf(const profile::Instruction &I,
                                     Measure Of) {
  if (!isMachineCode(I))
    return ptx::fixedValue(I, Of);
  return Of == Measure::Runs ? std::optional(1) : std::nullopt;
}

const ptx::OpcodeFacts &factsOf(const profile::Instruction &I) {
  static std::unordered_map<std::string, ptx::OpcodeFacts> Known;
  const bool NeedsAll =
      isMachineCode(I) &&
      (I.Guard.ends_with("PT") || sass::needsOperandsForFacts(I.Opcode));
  const auto [Entry, IsNew] =
      NeedsAll
          ? Known.try_emplace(instructionText(I.Guard, I.Opcode, I.Operands))
          : Known.try_emplace(I.Opcode);
  if (IsNew)
    Entry->second = isMachineCode(I) ? factsOfMachineCode(Entry->first)
                                     : ptx::factsOf(I.Opcode);
  return Entry->second;
}

// An address space indexes Work::BytesBySpace as it is.
static_assert(static_cast<int>(Space::Generic) ==
              static_cast<int>(ptx::MemorySpace::Generic));

Figure &Figure::operator+=(const Figure &Other) {
  Sum += Other.Sum;
  Why = std::max(Why, Other.Why);
  return *this;
}

Work &Work::operator+=(const Work &Other) {
  Instructions += Other.Instructions;
  for (size_t Index = 0; Index < FlopsByPrecision.size(); ++Index)
    FlopsByPrecision[Index] += Other.FlopsByPrecision[Index];
  for (size_t Index = 0; Index < BytesBySpace.size(); ++Index)
    BytesBySpace[Index] += Other.BytesBySpace[Index];
  Bytes += Other.Bytes;
  return *this;
}

std::optional<uint64_t> Work::flops() const {
  return sumOf(FlopsByPrecision, std::identity()).value();
}

std::optional<uint64_t> Work::globalOrGenericBytes() const {
  Figure Both = BytesBySpace[static_cast<size_t>(Space::Global)];
  return (Both += BytesBySpace[static_cast<size_t>(Space::Generic)]).value();
}

std::optional<double> Work::intensity() const {
  const std::optional<uint64_t> Flops = flops();
  return Flops ? ratioOf(*Flops, globalOrGenericBytes().value_or(0))
               : std::nullopt;
}

CostMeter::CostMeter(const profile::Function &F, std::span<const uint64_t> Sums)
    : Index(F), Left(Sums.begin(), Sums.end()) {}

Figure CostMeter::figureOf(const profile::Instruction &I, uint64_t Count,
                           ptx::Amount Part,
                           std::vector<uint32_t> &Used) const {
  if (!Part)
    return {};
  const Measure Of = measureOf(I, Part.Of);
  if (Of == Measure::Unknown)
    return {0, Gap::NotTold};
  if (const std::optional<uint32_t> Each = fixedValueOf(I, Of);
      Each && I.Guard.empty())
    return {Count * Part.Factor * *Each};
  const std::optional<uint32_t> Tally = Index.find(I, Of);
  if (!Tally || Left.empty())
    return {0, Gap::NotTallied};
  Used.push_back(*Tally);
  return {Part.Factor * Left[*Tally]};
}

Work CostMeter::costOf(const profile::Instruction &I, uint64_t Count) {
  assert(Count != 0 && "what never ran has no cost, and no gap either");
  const ptx::OpcodeFacts &Facts = factsOf(I);
  Work Cost;
  Cost.Instructions = Count;
  if (!Facts.IsKnown) {
    Cost.Bytes.Why = Gap::UnknownOpcode;
    Cost.FlopsByPrecision.fill(Cost.Bytes);
    Cost.BytesBySpace.fill(Cost.Bytes);
    return Cost;
  }

  std::vector<uint32_t> Used;
  Cost.FlopsByPrecision[static_cast<size_t>(Facts.Kind)] =
      figureOf(I, Count, Facts.Flops, Used);
  Cost.Bytes = Cost.BytesBySpace[static_cast<size_t>(Space::Tensor)] =
      figureOf(I, Count, Facts.TensorMemoryBytes, Used);
  for (const ptx::Transfer &Moved : Facts.Transfers) {
    const Figure Bytes = figureOf(I, Count, Moved.Bytes, Used);
    Cost.BytesBySpace[static_cast<size_t>(Moved.Space)] += Bytes;
    if (&Moved == &Facts.Transfers.front())
      Cost.Bytes = Bytes;
  }
  for (const uint32_t Tally : Used)
    Left[Tally] = 0;
  return Cost;
}

} // namespace cf::report
