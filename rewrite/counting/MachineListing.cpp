#include "rewrite/counting/MachineListing.h"

#include "isa/cubin/LineTable.h"
#include "isa/sass/analysis/FlowGraph.h"
#include "support/Demangle.h"
#include "support/Strings.h"

#include <filesystem>
#include <fmt/format.h>
#include <numeric>

namespace cf::rewrite {
namespace {

/// The table does not say, so this goes by where compilers and packages keep
/// their files.
bool isSystemPath(std::string_view Path) {
  return Path.starts_with("/usr/include/") || Path.starts_with("/usr/lib/") ||
         std::ranges::any_of(
             std::array{"-linux/include/", "/bin/../include/", "/lib/clang/",
                        "/triton/language/", "/nvidia/", "/cupy/_core/"},
             [&](const char *Part) { return Path.find(Part) != Path.npos; }) ||
         (Path.starts_with("/usr/local/cuda") &&
          Path.find("/include/") != Path.npos);
}

class Positions {
public:
  Positions(profile::Listing &Into, std::string_view Bytes)
      : Into(Into), File(Bytes) {
    Into.Positions.resize(1);
    try {
      Table = cubin::LineTable(File, cubin::LineTable::SourceSectionName);
    } catch (const FormatError &) {
      // The counts are right without lines.
      Table = {};
    }
  }

  [[nodiscard]] uint32_t sectionOf(const StoredFunction &F) const {
    uint32_t Namesakes = 0;
    for (uint32_t Index = 0; Index < File.sections().size(); ++Index)
      if (File.sections()[Index].function() == F.Of.Name &&
          (Namesakes == 0 ||
           File.sections()[Index].Bytes == sass::encode(F.Words)))
        Namesakes = Index;
    return Namesakes;
  }

  uint32_t at(uint32_t Section, uint64_t Offset, const std::string &Routine) {
    uint32_t Position = 0;
    for (const cubin::LineTable::Frame &F : Table.framesAt(Section, Offset)) {
      if (F.Where.Text.empty())
        continue;
      const profile::SourcePosition P{
          fileOf(F.Where.Text), F.Where.Number, 0,
          functionOf(F.Function.empty() ? Routine : std::string(F.Function)),
          Position};
      const auto [Entry, IsNew] = Known.try_emplace(
          {P.File, P.Line, P.Function, P.InlinedAt}, Into.Positions.size());
      if (IsNew)
        Into.Positions.push_back(P);
      Position = Entry->second;
    }
    return Position;
  }

private:
  uint32_t fileOf(std::string_view Path) {
    const auto [Entry, IsNew] = Files.try_emplace(Path, Into.Files.size());
    if (IsNew)
      Into.Files.push_back(
          {std::filesystem::path(Path).lexically_normal().string(),
           {},
           isSystemPath(Path)});
    return Entry->second;
  }

  uint32_t functionOf(const std::string &Symbol) {
    const auto [Entry, IsNew] =
        Functions.try_emplace(Symbol, Into.SourceFunctions.size());
    if (IsNew)
      Into.SourceFunctions.push_back(functionName(Symbol).value_or(Symbol));
    return Entry->second;
  }

  profile::Listing &Into;
  const cubin::Cubin File;
  cubin::LineTable Table;
  std::map<std::string_view, uint32_t> Files;
  std::map<std::string, uint32_t> Functions;
  std::map<std::array<uint32_t, 4>, uint32_t> Known;
};

/// Branches show offsets, as the blocks' labels do, and calls their callees.
std::string operandsOf(const sass::Instruction &I,
                       const sass::LabelTable &Labels) {
  std::string Text;
  for (const sass::Operand &O : I.Operands) {
    Text += Text.empty() ? "" : O.FollowsBlank ? " " : ", ";
    const auto Target = O.Named ? Labels.find(O.Named->Name) : Labels.end();
    if (Target == Labels.end() || O.Named->Part != sass::Reference::Whole)
      Text += O.Text;
    else if (const std::string_view Name = Target->first;
             I.is("CALL") && Name.starts_with('$'))
      Text += fmt::format("`({})", Name.substr(Name.rfind('$') + 1));
    else
      Text += profile::offsetLabel(Target->second * sass::Word::Bytes);
  }
  return Text;
}

} // namespace

profile::Listing listMachineCode(const KernelCode &Code,
                                 std::string_view Cubin) {
  profile::Listing Unit;
  Positions Lines(Unit, Cubin);
  std::vector<sass::LabelTable> Labels;
  std::vector<uint32_t> Sections;
  for (const StoredFunction &F : Code.Sections) {
    Labels.push_back(sass::labelsOf(F.Code));
    Sections.push_back(Lines.sectionOf(F));
  }
  for (const Routine &R : Code.Routines) {
    profile::Function &F = Unit.Functions.emplace_back();
    F.Name = R.Name;
    F.Callees = R.Callees;
    F.Text.Unit = Code.Sections[R.Section].Of.Name;
    for (const CodeBlock &B : R.Blocks) {
      profile::Block &Listed = F.Blocks.emplace_back();
      uint32_t Offset = B.First * sass::Word::Bytes;
      Listed.Label = profile::offsetLabel(Offset);
      Listed.Successors = B.Successors;
      for (const sass::Line &L : Code.linesOf(R, B)) {
        Listed.Instructions.push_back(
            {L.Text.isGuarded() ? L.Text.Guard->Text : "", L.Text.Opcode,
             operandsOf(L.Text, Labels[R.Section]),
             Lines.at(Sections[R.Section], Offset, R.Name)});
        Offset += sass::Word::Bytes;
      }
    }
  }
  if (!Unit.Files.empty())
    Unit.Unit = Unit.Files.front().Path;
  profile::Kernel &K = Unit.Kernels.emplace_back();
  K.Name = Code.Routines.front().Name;
  K.Functions.resize(Unit.Functions.size());
  std::iota(K.Functions.begin(), K.Functions.end(), 0);
  return Unit;
}

} // namespace cf::rewrite
