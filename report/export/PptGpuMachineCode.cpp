// A line of sass_traces/ is a warp, an opcode, a result unless it stores, and
// the sources:
//
//   0 FADD R5 R4 R4

#include "report/export/PptGpu.h"

#include "isa/ptx/Operands.h"
#include "isa/sass/analysis/Effects.h"
#include "isa/sass/analysis/Work.h"
#include "report/export/SassSpellings.h"
#include "report/model/Lists.h"
#include "report/traces/IssuedCode.h"
#include "support/Strings.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

struct PptGpuLine {
  explicit PptGpuLine(const sass::Instruction &I)
      : Opcode(pptGpuSpelling(I)),
        HasRequests(sass::factsOf(I).HasLaneAddresses) {
    const sass::Effects E(I);
    // It keeps one result, and takes the first name for that.
    const auto Widest =
        std::ranges::min_element(E.Writes, {}, [](const sass::Access &A) {
          return sass::RegisterId::kind(A.First);
        });
    Result = E.Writes.empty() ? "_" : sass::RegisterId::name(Widest->First);
    for (const sass::Access &A : E.Reads)
      for (unsigned Id = A.First; Id < A.First + A.Count; ++Id)
        Sources += " " + sass::RegisterId::name(Id);
  }

  /// PPT-GPU fails on an access that memory_traces/ has nothing for.
  [[nodiscard]] std::string opcodeOf(const Issued &One) const {
    const std::string_view Name = ptx::mnemonic(Opcode);
    // A copy that only fills with zeros reads nothing.
    const bool IsServed =
        std::ranges::any_of(One.Requests, [Name](const auto &R) {
          return R.What != ptx::Access::Store || !Name.starts_with("LD");
        });
    if (HasRequests ? !IsServed
                    : One.Lanes == 0 && isAmong(Name, "ATOM* LD* RED ST*"))
      return "NOP";
    return isAmong(Name, "LD ST")
               ? fmt::format("{}{}{}", Name,
                             "GSLC"[static_cast<size_t>(One.Requests[0].Space)],
                             Opcode.substr(Name.size()))
               : Opcode;
  }

  std::string Opcode;
  bool HasRequests;
  std::string Result;
  std::string Sources;
};

} // namespace

void writePptGpuMachineCode(const TracedLaunch &L, const std::string &Target,
                            Substitutions &Changes) {
  const FlatCode Code(L.kernel());
  const std::vector<PptGpuLine> Lines =
      mapped(Code.Lines,
             [](const FlatCode::Line &One) { return PptGpuLine(One.Text); });
  const WarpStreams Streams(L, WarpStreams::Keep::Everything);
  checkFormat(!Streams.ctas().empty(), "a trace is empty");
  size_t Busiest = 0;
  for (size_t Index = 0; Index < Streams.ctas().size(); ++Index)
    Busiest =
        Streams.bytesOf(Index) > Streams.bytesOf(Busiest) ? Index : Busiest;

  Output Out(Target);
  for (uint32_t Warp = 0; Warp < Streams.Warps; ++Warp)
    IssuedCode(Code, Streams.open(Busiest, Warp))
        .forEach([&](const Issued &One) {
          const PptGpuLine &Line = Lines[One.Instruction];
          const std::string Opcode = Line.opcodeOf(One);
          const std::string_view Own =
              Code.Lines[One.Instruction].Text.mnemonic();
          if (ptx::mnemonic(Opcode) != Own)
            ++Changes[{std::string(Own), std::string(ptx::mnemonic(Opcode))}];
          Out << Warp << " " << Opcode;
          if (!Opcode.starts_with("ST"))
            Out << " " << Line.Result;
          Out << Line.Sources << "\n";
        });
  Out.flush();
}

} // namespace cf::report
