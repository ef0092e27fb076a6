// Figures and source lines come from the profile alone. Only the instructions'
// text needs nvdisasm.

#include "report/machine/MachineCode.h"

#include "profile/model/Measurements.h"
#include "support/Formatting.h"

#include <algorithm>
#include <cassert>

namespace cf::report {

void MachineCost::add(std::string_view Metric, uint64_t Value) {
  if (Metric == profile::WarpsMetric) {
    Warps += Value;
  } else if (Metric == profile::ThreadsMetric) {
    Threads += Value;
  } else if (Metric == profile::GuardedThreadsMetric) {
    GuardedThreads += Value;
  } else if (Metric.starts_with(profile::StallMetricPrefix)) {
    Samples += Value;
    Stalls[std::string(Metric.substr(profile::StallMetricPrefix.size()))] +=
        Value;
  }
}

MachineCost &MachineCost::operator+=(const MachineCost &Other) {
  Warps += Other.Warps;
  Threads += Other.Threads;
  GuardedThreads += Other.GuardedThreads;
  Samples += Other.Samples;
  for (const auto &[Reason, Count] : Other.Stalls)
    Stalls[Reason] += Count;
  return *this;
}

std::optional<double> MachineCost::threadsPerWarp() const {
  return ratioOf(Threads, Warps);
}

std::string_view MachineCost::topStall() const {
  const auto Top = std::ranges::max_element(
      Stalls, {}, [](const auto &Entry) { return Entry.second; });
  return Top == Stalls.end() ? std::string_view() : Top->first;
}

CubinFile::CubinFile(std::string Content)
    : Bytes(std::move(Content)), Elf(Bytes) {
  for (uint32_t Index = 0; Index < Elf.symbols().size(); ++Index) {
    const cubin::Cubin::Symbol &S = Elf.symbols()[Index];
    if (Elf.ownsSection(S))
      Owners[S.Name] = Index;
    // A copy is `$kernel$function`.
    if (S.IsFunction)
      Routines[{S.Section, S.Offset}] =
          S.Name.starts_with('$') ? S.Name.substr(S.Name.rfind('$') + 1)
                                  : S.Name;
  }
}

uint32_t CubinFile::useFunction(std::string_view Name) {
  const auto Found = Owners.find(Name);
  if (Found == Owners.end())
    return 0;
  assert(!Text && "functions are marked before nvdisasm runs");
  if (std::ranges::find(Used, Found->second) == Used.end())
    Used.push_back(Found->second);
  return Elf.symbols()[Found->second].Section;
}

std::string_view CubinFile::routineAt(uint32_t Section, uint64_t Offset) const {
  const auto After = Routines.upper_bound({Section, Offset});
  return After == Routines.begin() ? std::string_view()
                                   : std::prev(After)->second;
}

SassLines &CubinFile::lines() { return Lines ? *Lines : Lines.emplace(Elf); }

const Disassembly &CubinFile::disassembly() {
  if (!Text) {
    try {
      Text = disassemble(Bytes, Used);
    } catch (const std::runtime_error &Why) {
      Text.emplace();
      Failure = Why.what();
    }
  }
  return *Text;
}

const std::optional<std::string> &CubinFile::whyNoDisassembly() {
  disassembly();
  return Failure;
}

std::optional<std::string> MachineFunction::whyNoText() const {
  if (!Listed.empty())
    return std::nullopt;
  return Section == 0 ? "the profile lacks the cubin of " + Name
                      : Cubin->whyNoDisassembly();
}

PtxPlace MachineFunction::placeOf(uint32_t Offset,
                                  const profile::Listing *Unit) const {
  if (const auto Found = Listed.find(Offset); Found != Listed.end())
    return Found->second.From;
  return Section != 0 && Unit ? Cubin->lines().placeOf(Section, Offset, *Unit)
                              : PtxPlace();
}

std::vector<MachineInstruction> listInstructions(const MachineFunction &F,
                                                 const profile::Listing *Unit) {
  static const SassText NoText;
  static const MachineCost NoCost;
  std::map<uint32_t, const SassText *> Texts;
  for (const auto &[Offset, I] : F.Listed)
    Texts.emplace_hint(Texts.end(), Offset, &I.Text);
  if (F.Section != 0 && Texts.empty()) {
    const Disassembly &All = F.Cubin->disassembly();
    if (const auto Own = All.find(F.Name); Own != All.end())
      for (const auto &[Offset, Text] : Own->second)
        Texts.emplace_hint(Texts.end(), Offset, &Text);
  }
  while (!Texts.empty() && Texts.rbegin()->second->Opcode == "NOP")
    Texts.erase(std::prev(Texts.end()));
  for (const auto &[Offset, Cost] : F.Costs)
    Texts.try_emplace(Offset, &NoText);

  std::vector<MachineInstruction> Code;
  Code.reserve(Texts.size());
  for (const auto &[Offset, Text] : Texts) {
    const auto Cost = F.Costs.find(Offset);
    const auto Counted = F.Listed.find(Offset);
    const bool IsCounted = Counted != F.Listed.end();
    const PtxPlace From = F.placeOf(Offset, Unit);
    Code.push_back({Offset,
                    IsCounted        ? Counted->second.Routine
                    : F.Section != 0 ? F.Cubin->routineAt(F.Section, Offset)
                                     : std::string_view(F.Name),
                    From, Text, Cost == F.Costs.end() ? &NoCost : &Cost->second,
                    IsCounted ? Counted->second.Counted : From.Code});
  }
  return Code;
}

} // namespace cf::report
