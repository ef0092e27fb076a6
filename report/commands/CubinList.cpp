// `cubin list`: a row for each cubin, and after it one for each of its symbols.

#include "isa/cubin/Cubin.h"
#include "report/commands/CubinFiles.h"
#include "report/model/Names.h"

namespace cf::report {
namespace {

/// Empty for a symbol that is no variable.
std::string_view kindOfVariable(const cubin::CubinEditor &File,
                                uint32_t Symbol) {
  const auto &S = File.Symbols[Symbol];
  if (S.st_size == 0 || S.st_shndx >= File.Elf.Sections.size() ||
      isOurs(File.nameOf(Symbol)))
    return {};
  const std::string &Section = File.Elf.Sections[S.st_shndx].Name;
  return Section.starts_with(".nv.global")      ? "global"
         : Section.starts_with(".nv.constant3") ? "constant"
         : Section.starts_with(".nv.shared")    ? "shared"
                                                : "";
}

void addRows(const SelectedCubin &C, bool HasVariables,
             std::vector<Row> &Rows) {
  const cubin::CubinEditor &File = C.File;
  const auto Add = [&](std::string_view Kind, const std::string &Symbol,
                       uint64_t Bytes, Row Figures = Row(5)) {
    Rows.push_back(makeRow(C.Index, architectureOf(C.Entry), Kind, Bytes,
                           std::move(Figures), readableName(Symbol), Symbol));
  };
  Add(C.Entry.IsCompressed ? "compressed cubin" : "cubin", C.Entry.Member,
      C.Bytes.size());
  for (const cubin::CubinEditor::Function &F : C.Functions) {
    const uint64_t Bytes = File.Elf.Sections[F.Section].Bytes.size();
    const auto Parameters = File.parameters(F);
    const uint32_t ParameterBytes = Parameters.empty()
                                        ? 0
                                        : Parameters.back().Offset +
                                              Parameters.back().Bytes -
                                              Parameters.front().Offset;
    Add(F.IsKernel ? "kernel" : "function", F.Name, Bytes,
        makeRow(Bytes / cubin::MachineInstructionBytes, File.registers(F),
                cellIf(F.IsKernel, File.bytesOfPart(F, ".nv.shared")),
                File.frameBytes(F), cellIf(F.IsKernel, ParameterBytes)));
  }
  for (uint32_t Symbol = 0; HasVariables && Symbol < File.Symbols.size();
       ++Symbol)
    if (const std::string_view Kind = kindOfVariable(File, Symbol);
        !Kind.empty())
      Add(Kind, File.nameOf(Symbol), File.Symbols[Symbol].st_size);
}

} // namespace

void runCubinList(const CommandOptions &Options, Output &Out) {
  std::vector<Row> Rows;
  const bool HasAll = Options.Load.Kernels.empty();
  forEachCubin(Options, [&](const SelectedCubin &C) {
    if (HasAll || !C.Functions.empty())
      addRows(C, HasAll, Rows);
  });
  const Table T = Table::fromRows({{"cubin", "cubin"},
                                   {"architecture", "arch", Look::Text},
                                   {"kind", "kind", Look::Text},
                                   {"bytes", "bytes"},
                                   {"instructions", "instructions"},
                                   {"registers", "registers"},
                                   {"shared_bytes", "shared"},
                                   {"stack_bytes", "stack"},
                                   {"parameter_bytes", "parameters"},
                                   {"name", "name", Look::Text},
                                   {"symbol", ""}},
                                  std::move(Rows));
  TableOptions Print = Options.Print;
  Print.Top = Print.Top.value_or(0);
  Print.writeAlone(Out, T);
}

} // namespace cf::report
