#include "isa/cubin/LineTable.h"

#include "support/Errors.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Support/Endian.h"

namespace cf::cubin {
namespace {

/// Each section counts its offsets from 0. An address has the section's index
/// from this bit up.
constexpr unsigned SectionShift = 40;

uint64_t addressOf(uint64_t Section, uint64_t Offset) {
  return (Section << SectionShift) + Offset;
}

/// LLVM knows none of CUDA's kinds of relocation.
std::string relocatedTable(const Cubin &File, std::string_view Name) {
  constexpr std::string_view SetAddress("\0\x09\x02", 3);
  const std::string_view Stored = File.section(Name);
  std::string Table(Stored);
  for (const Cubin::Relocation &R : File.relocations(Name)) {
    if (R.Offset > Stored.size() || Stored.size() - R.Offset < sizeof(uint64_t))
      throw FormatError("a line table is cut off");
    const Cubin::Symbol &Base = File.symbols()[R.Symbol];
    if (Stored.substr(0, R.Offset).ends_with(SetAddress))
      llvm::support::endian::write64le(
          &Table[R.Offset],
          addressOf(Base.Section, Base.Offset) + R.Addend +
              llvm::support::endian::read64le(&Stored[R.Offset]));
  }
  return Table;
}

/// The table refers to no other debug section.
class NoDebugSections final : public llvm::DWARFObject {
  [[nodiscard]] bool isLittleEndian() const override { return true; }
  [[nodiscard]] std::optional<llvm::RelocAddrEntry>
  find(const llvm::DWARFSection &, uint64_t) const override {
    return std::nullopt;
  }
};

/// After nvlink, each file's text has a section that the table names.
std::vector<std::string_view>
textsOf(const Cubin &File, const llvm::DWARFDebugLine::Prologue &Header) {
  std::vector<std::string_view> Texts = {File.section(".nv_debug_ptx_txt")};
  for (const auto &Entry : Header.FileNames)
    Texts.push_back(File.section(llvm::dwarf::toStringRef(Entry.Name)));
  return Texts;
}

std::vector<std::string_view>
pathsOf(const llvm::DWARFDebugLine::Prologue &Header,
        std::set<std::string> &Storage) {
  std::vector<std::string_view> Paths = {""};
  for (uint64_t Index = 1; Index <= Header.FileNames.size(); ++Index) {
    std::string Path;
    Header.getFileNameByIndex(
        Index, "",
        llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Path);
    Paths.emplace_back(*Storage.insert(Path).first);
  }
  return Paths;
}

} // namespace

LineTable::LineTable(const Cubin &File, std::string_view Name) {
  const std::string Bytes = relocatedTable(File, Name);
  llvm::DWARFDataExtractor Data(Bytes, /*IsLittleEndian=*/true,
                                sizeof(uint64_t));
  const llvm::DWARFContext Context(std::make_unique<NoDebugSections>());
  llvm::DWARFUnitVector NoUnits;
  for (llvm::DWARFDebugLine::SectionParser Parser(Data, Context, NoUnits);
       !Parser.done();) {
    std::optional<std::string> Damage;
    llvm::DWARFDebugLine::LineTable Unit =
        Parser.parseNext(llvm::consumeError, [&](llvm::Error Why) {
          Damage = llvm::toString(std::move(Why));
        });
    if (!Damage && !Unit.Rows.empty() && !Unit.Rows.back().EndSequence)
      Damage = "it is cut off";
    if (Damage)
      throw FormatError("a line table cannot be read: " + *Damage);
    const std::vector<std::string_view> Texts =
        Name == SectionName ? textsOf(File, Unit.Prologue)
                            : pathsOf(Unit.Prologue, *Paths);
    for (const llvm::DWARFDebugLine::Row &Row : Unit.Rows)
      if (Row.EndSequence)
        Lines.try_emplace(Row.Address.Address);
      else
        Lines[Row.Address.Address] = {
            Texts[Row.File < Texts.size() ? Row.File : 0], Row.Line};
  }
  // ptxas's own routines, such as that for a slow division, have no lines.
  for (const Cubin::Symbol &S : File.symbols())
    if (S.IsFunction)
      Lines.try_emplace(addressOf(S.Section, S.Offset));
}

LineTable::FileLine LineTable::lineAt(uint32_t Section, uint64_t Offset) const {
  const auto After = Lines.upper_bound(addressOf(Section, Offset));
  if (After == Lines.begin())
    return {};
  const auto &[Start, Line] = *std::prev(After);
  return Start >> SectionShift == Section ? Line : FileLine();
}

} // namespace cf::cubin
