#include "report/commands/CubinComments.h"

#include "report/model/LineCosts.h"
#include "report/model/SourceSearch.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <filesystem>
#include <fmt/format.h>

namespace cf::report {
namespace {

/// A line table has no hash, so this is the file as it is now: at its path, or
/// under a root at the longest end of that. Empty if there is none.
std::string currentText(std::string_view Path,
                        const std::vector<std::string> &Roots) {
  constexpr size_t MostBytes = size_t{64} << 20;
  std::vector<std::string> Places = {std::string(Path)};
  for (size_t At = 0; (At = Path.find('/', At)) != std::string_view::npos; ++At)
    for (const std::string &Root : Roots)
      Places.push_back(Root + std::string(Path.substr(At)));
  for (const std::string &Place : Places)
    if (std::error_code Ignored;
        std::filesystem::is_regular_file(Place, Ignored))
      try {
        return readFile(Place, MostBytes);
      } catch (const FileError &) {
        continue;
      }
  return {};
}

} // namespace

CubinComments::CubinComments(const SelectedCubin &Cubin, const Profile *Figures,
                             const LoadOptions &Load)
    : Cubin(Cubin), Figures(Figures), Load(Load), File(Cubin.Bytes),
      Units(listingsIn(File.elf())),
      SourceTable(File.elf(), cubin::LineTable::SourceSectionName) {
  for (const std::string &Note : findSources(Units, Load.SourceRoots))
    printMessage("note", Note);
  for (const auto &Listed : Units)
    for (const profile::Function &F : Listed->Functions)
      UnitOfFunction.emplace(F.Name, Listed.get());
}

bool CubinComments::startFunction(const cubin::CubinEditor::Function &F) {
  Section = F.Section;
  Unit = UnitOfFunction.contains(F.Name) ? UnitOfFunction.at(F.Name) : nullptr;
  Costs.clear();
  PtxCounts.clear();
  Samples = 0;
  for (const KernelProfile *K : Figures ? Figures->Kernels : KernelList()) {
    for (const MachineFunction &Measured : K->Machine)
      if (Measured.Name == F.Name && Measured.Section != 0 &&
          Measured.Cubin->elf().sections()[Measured.Section].Bytes ==
              Cubin.File.Elf.Sections[Section].Bytes)
        for (const auto &[Offset, Cost] : Measured.Costs) {
          Costs[Offset] += Cost;
          Samples += Cost.Samples;
        }
    if (K->Symbol == F.Name && Unit && K->Unit && !K->Counts.empty() &&
        *K->Unit == *Unit)
      for (const LineCost &Line : measureLines({K}))
        PtxCounts[{Line.Where.path(), Line.Where.Line}] =
            Line.Users.Instructions;
  }
  return !Costs.empty() || !PtxCounts.empty();
}

SourceLine CubinComments::lineInTable(uint32_t Offset) {
  const auto [Path, Number] = SourceTable.lineAt(Section, Offset);
  if (Path.empty() || Number == 0)
    return {};
  auto Found = Sources.find(Path);
  if (Found == Sources.end())
    Found =
        Sources
            .emplace(Path,
                     profile::SourceFile{std::string(Path),
                                         currentText(Path, Load.SourceRoots)})
            .first;
  return {&Found->second, Number};
}

std::string CubinComments::sourceAt(uint32_t Offset) {
  const SourceLine Where =
      Unit ? bestLine(*Unit,
                      File.lines().placeOf(Section, Offset, *Unit).Position)
           : lineInTable(Offset);
  if (!Where.File)
    return {};
  constexpr size_t MostCharacters = 200;
  const auto Count = PtxCounts.find({Where.path(), Where.Line});
  return fmt::format("{}  {}{}", Where.brief(),
                     clip(Text.at(Where), MostCharacters),
                     Count == PtxCounts.end()
                         ? ""
                         : fmt::format("  ({} thread-level PTX instructions)",
                                       formatCount(Count->second)));
}

std::string CubinComments::figuresAt(uint32_t Offset) const {
  const auto Found = Costs.find(Offset);
  if (Found == Costs.end())
    return {};
  const MachineCost &Cost = Found->second;
  std::vector<std::string> Parts;
  if (const auto Lanes = Cost.threadsPerWarp())
    Parts = {countOf(Cost.Warps, "warp", "warps"),
             formatReal(*Lanes) + " lanes"};
  if (Cost.Samples != 0)
    Parts.push_back(fmt::format("{} of samples ({})",
                                formatPercent(percentOf(Cost.Samples, Samples)),
                                Cost.topStall()));
  return join(Parts, ", ");
}

} // namespace cf::report
