#include "rewrite/counting/TracePlan.h"

#include "isa/sass/analysis/Work.h"

#include <fmt/format.h>

namespace cf::rewrite {

std::vector<ProbeCall> planTrace(const TraceHooks &Hooks,
                                 const KernelCode &Code, bool WithPaths,
                                 MachineTwin &Twin) {
  using namespace probe::abi;
  using Record = profile::WarpRequest;
  std::vector<ProbeCall> Calls;
  const auto Add = [&](const Routine &R, uint32_t Line, MachineSite Site,
                       const Record &Made) {
    Site.Values[SiteLine] = fmt::format("{:#x}", Twin.Streamed.size());
    Site.Values[SiteSpace] =
        fmt::format("{:#x}", static_cast<unsigned>(Made.Space));
    Calls.emplace_back(Made.Is != Record::Request ? &Hooks.Mark
                       : Made.Space == ptx::MemorySpace::Generic
                           ? &Hooks.GenericRequest
                           : &Hooks.Request,
                       probe::Where::Before, R.Section, Line, std::move(Site));
    Twin.Streamed.push_back(Made);
  };

  uint32_t Number = 0;
  for (const Routine &R : Code.Routines)
    for (const CodeBlock &B : R.Blocks) {
      // No hook can stand in a collective block.
      if (WithPaths)
        Add(R, B.First - (B.IsCollective ? 1 : 0), {},
            {.Instruction = Number, .Is = Record::Issue});
      for (uint32_t Line = B.First; Line < B.End; ++Line, ++Number) {
        const sass::Instruction &I = Code.linesOf(R, B)[Line - B.First].Text;
        if (B.IsCollective ||
            (I.isGuarded() && I.Guard->Atoms[0].isConstantRegister()))
          continue;
        const ptx::OpcodeFacts Facts = sass::factsOf(I);
        if (Facts.HasLaneAddresses) {
          const auto Sites = sitesOf(I, Code.Architecture);
          for (size_t Index = 0; Index < Sites.size(); ++Index)
            Add(R, Line, Sites[Index],
                {.Instruction = Number,
                 .Width = static_cast<uint8_t>(Sites[Index].Facts.Width),
                 .What = Facts.Transfers[Index].What,
                 .Space = Facts.Transfers[Index].Space});
        } else if (WithPaths && I.isGuarded()) {
          Add(R, Line, {.Facts = {}, .Guard = {I.Guard->Text}},
              {.Instruction = Number, .Is = Record::Guard});
        }
      }
    }
  return Calls;
}

} // namespace cf::rewrite
