#include "rewrite/cubin/HazardMessages.h"

#include "rewrite/cubin/Encoding.h"
#include "support/Formatting.h"

#include <bit>
#include <fmt/format.h>

namespace cf::rewrite {
namespace {

using sass::Hazard;

std::vector<Hazard> hazardsOf(const sass::Function &F,
                              const sass::Assembler &Tool) {
  std::vector<Hazard> All = sass::findHazards(F, Tool.architecture());
  std::ranges::copy(sass::findStaleReuse(F, Encoder(F, Tool).slots()),
                    std::back_inserter(All));
  return All;
}

std::string describeHazard(const Hazard &H, uint32_t Earlier, uint32_t Later) {
  const std::string Name = sass::RegisterId::name(H.Register);
  const std::string Clash =
      fmt::format("line {} {} {} before line {} has {} it", Later,
                  H.IsWritten ? "may use" : "may overwrite", Name, Earlier,
                  H.IsWritten ? "written" : "read");
  switch (H.Is) {
  case Hazard::TooSoon:
    return fmt::format("{}; stall for {} more in between", Clash,
                       countOf(H.Cycles, "cycle", "cycles"));
  case Hazard::NoWait:
    if (H.In == sass::Unit::Warpgroup)
      return Clash + "; wait with WARPGROUP.DEPBAR";
    if (H.Barriers != 0)
      return fmt::format("{}; wait for barrier {}", Clash,
                         std::countr_zero(H.Barriers));
    return fmt::format("{}; give line {} a {} barrier and wait for it, or "
                       "remove both control fields",
                       Clash, Earlier, H.IsWritten ? "write" : "read");
  case Hazard::EarlyWait:
    return fmt::format("line {} waits for barrier {} before line {} has raised "
                       "it; that takes a stall of 2",
                       Later, std::countr_zero(H.Barriers), Earlier);
  case Hazard::NoArrive:
    return fmt::format("line {} may use {} before line {} has written it; put "
                       "a WARPGROUP.ARRIVE in between",
                       Later, Name, Earlier);
  case Hazard::StaleReuse:
    return fmt::format(
        "line {} may get an old {} from the cache; remove .reuse from line {}",
        Later, Name, Earlier);
  }
  return {};
}

} // namespace

void warnOfHazards(const EditedFunction &F, const sass::Assembler &Tool,
                   Messages &Problems) {
  const std::vector<Hazard> Found = hazardsOf(F.Code, Tool);
  if (Found.empty())
    return;
  std::map<std::tuple<uint32_t, uint32_t, Hazard::Kind, uint16_t>, uint8_t>
      Excused;
  for (const Hazard &H : hazardsOf(F.Old.Code, Tool))
    Excused[{H.Earlier, H.Later, H.Is, H.Register}] = H.Cycles;
  for (const Hazard &H : Found) {
    const auto Earlier = F.Origins[H.Earlier];
    const auto Later = F.Origins[H.Later];
    const auto Before = Earlier && Later
                            ? Excused.find({*Earlier, *Later, H.Is, H.Register})
                            : Excused.end();
    if (Before == Excused.end() || Before->second < H.Cycles)
      Problems.add(F.Code.Lines[H.Later].Number, Messages::Warning,
                   describeHazard(H, F.Code.Lines[H.Earlier].Number,
                                  F.Code.Lines[H.Later].Number));
  }
}

std::map<uint32_t, std::string>
describeBankConflicts(const sass::Function &F, const sass::Assembler &Tool) {
  std::map<uint32_t, std::string> Found;
  for (const auto &[Index, Registers] : sass::findBankConflicts(
           F, Tool.architecture(), Encoder(F, Tool).slots()))
    Found[Index] = fmt::format("R{}, R{} and R{} are in one bank", Registers[0],
                               Registers[1], Registers[2]);
  return Found;
}

} // namespace cf::rewrite
