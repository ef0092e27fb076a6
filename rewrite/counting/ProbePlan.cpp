#include "rewrite/counting/ProbePlan.h"

#include "support/Bytes.h"

#include <fmt/format.h>

namespace cf::rewrite {

using namespace probe::abi;

/// By line, in the order in which their hooks run.
static std::vector<std::pair<uint32_t, MachineSite>>
sitesIn(const KernelCode &Code, const Routine &R, uint32_t Index,
        const profile::Block &Listed) {
  const CodeBlock &B = R.Blocks[Index];
  const uint32_t First = Listed.Instructions.front().Position;
  std::vector<std::pair<uint32_t, MachineSite>> Sites;
  if (B.Position == 0)
    Sites.push_back({0, {{probe::KernelStart, "start", First}}});
  // No hook can stand in a collective block, which only its WARPSYNC leads to.
  Sites.push_back({B.First - (B.IsCollective ? 1 : 0),
                   {{probe::Block, "block", First, Index, B.End - B.First}}});
  for (uint32_t Line = B.First; Line < B.End && !B.IsCollective; ++Line) {
    const sass::Instruction &I = Code.linesOf(R, B)[Line - B.First].Text;
    const uint32_t Position = Listed.Instructions[Line - B.First].Position;
    for (MachineSite &Site : sitesOf(I, Code.Architecture)) {
      Site.Facts.Position = Position;
      Sites.emplace_back(Line, std::move(Site));
    }
    if (I.is("EXIT"))
      Sites.push_back(
          {Line, {{probe::KernelEnd, "end", Position}, conditionsOf(I)}});
  }
  return Sites;
}

static ProbeAdditions additionsOf(const ProbeCall &Call, unsigned Word) {
  using enum ProbeAdditions;
  return Word >= CountMany           ? OfAnySize
         : Call.Body->Repeated[Word] ? Ones
         : Call.Site.Guard.empty()   ? LikelyOne
                                     : OneAtMost;
}

std::vector<ProbeCall>
planProbe(const MachineProbe &Probe, const KernelCode &Code, uint32_t Routine,
          profile::Listing &Unit,
          const std::function<uint32_t(const CodeBlock &, ProbeAdditions)>
              &AddCounter) {
  const rewrite::Routine &R = Code.Routines[Routine];
  const std::string &Kernel = Code.Routines.front().Name;
  const uint64_t Key =
      hashBytes(Kernel) ^ hashBytes(sass::encode(Code.Sections.front().Words));
  profile::Function &F = Unit.Functions[Routine];
  std::vector<uint32_t> Selected;
  for (uint32_t Hook = 0; Hook < Probe.Hooks.size(); ++Hook)
    if (Probe.Hooks[Hook].selectsKernel(Kernel))
      Selected.push_back(Hook);

  std::vector<ProbeCall> Calls;
  const auto Add = [&](uint32_t Hook, uint32_t Line, const MachineSite &Site,
                       const CodeBlock &B) {
    const bool MayGoOn =
        Site.Facts.Is == probe::KernelEnd && !Site.Guard.empty();
    ProbeCall &Call = Calls.emplace_back(
        &Probe.Bodies[Hook][MayGoOn ? 2 : Site.Facts.Space == probe::Generic],
        Probe.Hooks[Hook].At.When, R.Section, Line, Site);
    std::ranges::transform(
        addSite(Unit, Routine, Key, Hook, Site.Facts), Call.Site.Values.begin(),
        [](uint32_t Word) { return fmt::format("{:#x}", Word); });
    for (unsigned Word = CountOne; Word < Start; ++Word)
      if (Call.Body->Written[Word]) {
        addSiteCounter(F, F.Sites.back(), (Word - CountOne) % MostCounters);
        Call.Counters[Word] = AddCounter(B, additionsOf(Call, Word));
      }
  };
  for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index)
    for (const auto &[Line, Site] : sitesIn(Code, R, Index, F.Blocks[Index]))
      for (const uint32_t Hook : Selected)
        if (Probe.Hooks[Hook].selects(Site.Facts, Unit))
          Add(Hook, Line, Site, R.Blocks[Index]);
  return Calls;
}

} // namespace cf::rewrite
