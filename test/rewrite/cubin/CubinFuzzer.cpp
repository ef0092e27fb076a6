// Feeds both parsers of `counterflow cubin`, and all behind them that needs no
// nvdisasm. An input is a cubin if it starts as an ELF file, and else a text.

#include "isa/cubin/Container.h"
#include "isa/cubin/LineTable.h"
#include "isa/cubin/Moves.h"
#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Reuse.h"
#include "isa/sass/analysis/Scheduler.h"
#include "rewrite/cubin/Alignment.h"
#include "rewrite/cubin/Resources.h"
#include "rewrite/cubin/StaleTwins.h"
#include "rewrite/cubin/Text.h"

namespace cf::rewrite {
namespace {

void readText(std::string_view Text) {
  Messages Problems;
  for (const FunctionText &Part : splitText(Text, Problems)) {
    sass::Function F = readFunction(Part, Problems);
    if (Problems.Errors != 0)
      return;
    sass::liveRegisters(F);
    alignLines(F, F);
    sass::schedule(F, 90);
    sass::findHazards(F, 90);
    const sass::SlotFinder Slots = [](uint32_t, size_t Operand) {
      return Operand;
    };
    sass::chooseReuse(F, std::vector(F.Lines.size(), true), Slots);
    sass::findBankConflicts(F, 90, Slots);
    for (const sass::Line &L : F.Lines) {
      instructionLine(L);
      sass::checkRegisters(L.Text);
    }
  }
}

/// Every function gets an instruction in front.
void rewriteCubin(const std::string &Bytes) {
  cubin::CubinEditor File(Bytes);
  const Callers Graph(Bytes, File);
  cubin::MovesOfCubin All;
  for (const cubin::CubinEditor::Function &F : File.functions()) {
    std::ignore = Graph.of(F.Symbol);
    std::ignore = File.parameters(F);
    for (const cubin::Attribute &A : File.attributes(F))
      if (A.Of == cubin::Attribute::JumpTables)
        cubin::readJumpTables(A);
    File.setRelocations(F.Section, File.relocations(F.Section));
    std::string &Code = File.Elf.Sections[F.Section].Bytes;
    cubin::Moves &M = All[F.Section] = {{std::nullopt}, {0}};
    for (uint32_t Offset = 0; Offset < Code.size();
         Offset += sass::Word::Bytes) {
      M.Origins.emplace_back(Offset);
      M.Places.push_back(Offset + 2 * sass::Word::Bytes);
    }
    Code.insert(0, sass::Word::Bytes, '\0');
  }
  cubin::followMoves(File, All);
  retireTwins(File, {"loop"});
  std::ignore = File.write();
  std::ignore = cubin::LineTable(cubin::Cubin(Bytes),
                                 cubin::LineTable::SourceSectionName);
}

} // namespace
} // namespace cf::rewrite

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) try {
  const std::string Bytes(reinterpret_cast<const char *>(Data), Size);
  if (!cf::cubin::isElf(Bytes)) {
    cf::rewrite::readText(Bytes);
    return 0;
  }
  const cf::cubin::Container File(Bytes);
  for (size_t Index = 0; Index < File.cubins().size(); ++Index)
    cf::rewrite::rewriteCubin(File.cubin(Index));
  return 0;
} catch (const cf::Error &) {
  return 0;
}
