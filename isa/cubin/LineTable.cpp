#include "isa/cubin/LineTable.h"

#include "isa/cubin/LineProgram.h"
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

/// The rows of the program at an offset, without those that end a sequence.
std::vector<Row> rowsOf(std::string_view Table, uint64_t Offset) {
  DwarfCursor Whole(Table.substr(Offset));
  DwarfCursor C(Whole.take(Whole.read<uint32_t>()));
  const ProgramHeader H = readHeader(C);
  std::vector<Row> Rows;
  while (!C.isAtEnd())
    std::ranges::copy(readSequence(C, H).Rows, std::back_inserter(Rows));
  return Rows;
}

std::string_view stringAt(std::string_view Table, uint64_t Offset) {
  Table.remove_prefix(std::min(Offset, Table.size()));
  return Table.substr(0, Table.find('\0'));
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
    const uint64_t Start = Parser.getOffset();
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
    const std::vector<Row> Calls =
        Name == SectionName ? std::vector<Row>() : rowsOf(Bytes, Start);
    const size_t OfUnit = Entries.size();
    size_t OfSequence = OfUnit;
    for (const llvm::DWARFDebugLine::Row &R : Unit.Rows) {
      const size_t Own = Entries.size();
      if (R.EndSequence) {
        Lines.try_emplace(R.Address.Address);
        OfSequence = Own;
        continue;
      }
      Lines[R.Address.Address] = Own;
      Entry &E = Entries.emplace_back();
      E.Own.Where = {Texts[R.File < Texts.size() ? R.File : 0], R.Line};
      if (const Row Call =
              Own - OfUnit < Calls.size() ? Calls[Own - OfUnit] : Row();
          Call.Caller != 0 && Call.Caller <= Own - OfSequence) {
        E.Caller = OfSequence + Call.Caller - 1;
        E.Own.Function = stringAt(File.section(".debug_str"), Call.Callee);
      }
    }
  }
  // ptxas's own routines, such as that for a slow division, have no lines.
  for (const Cubin::Symbol &S : File.symbols())
    if (S.IsFunction)
      Lines.try_emplace(addressOf(S.Section, S.Offset));
}

size_t LineTable::entryAt(uint32_t Section, uint64_t Offset) const {
  const auto After = Lines.upper_bound(addressOf(Section, Offset));
  if (After == Lines.begin())
    return 0;
  const auto &[Start, Index] = *std::prev(After);
  return Start >> SectionShift == Section ? Index : 0;
}

LineTable::FileLine LineTable::lineAt(uint32_t Section, uint64_t Offset) const {
  return Entries[entryAt(Section, Offset)].Own.Where;
}

std::vector<LineTable::Frame> LineTable::framesAt(uint32_t Section,
                                                  uint64_t Offset) const {
  std::vector<Frame> Frames;
  for (size_t Index = entryAt(Section, Offset); Index != 0;
       Index = Entries[Index].Caller)
    Frames.push_back(Entries[Index].Own);
  std::ranges::reverse(Frames);
  return Frames;
}

} // namespace cf::cubin
