// A line of source stands before each run of instructions that it led to:
//
//   saxpy(int, float, float*, float*), sm_90
//
//   saxpy.cu:4  Y[I] += A * X[I];
//       0x00b0  LDG.E R2, desc[UR4][R2.64]

#include "report/commands/Commands.h"

#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/model/ProgramCode.h"
#include "report/model/Selection.h"
#include "report/model/SourceSearch.h"
#include "report/views/Views.h"
#include "support/Formatting.h"

#include <fmt/format.h>
#include <utility>

namespace cf::report {
namespace {

std::string architectureOf(const KernelProfile &K) {
  const MachineFunction &F = K.Machine.front();
  return F.Cubin ? fmt::format("sm_{}", F.Cubin->elf().architecture()) : "";
}

class ListingWriter {
public:
  ListingWriter(const KernelProfile &K, Output &Out)
      : K(K), Has({&K}), Out(Out) {}

  void write() {
    writeLine(colour::Bold, printable(K.Name) + ", " + architectureOf(K));
    if (Has.Sass || Has.Stalls)
      writeLine(colour::Plain,
                gutter("warps", "lanes", "samples", "top stall"));
    std::string_view Routine = K.Machine.front().Name;
    for (const auto &[Kernel, I, Own, Users] : listMachineCode({&K})) {
      if (std::exchange(Routine, I.Routine) != I.Routine)
        writeLine(colour::Bold,
                  "\n" + blank() + printable(readableName(Routine)));
      writeInstruction(I, Users);
    }
    Out << "\n";
  }

private:
  [[nodiscard]] std::string gutter(std::string_view Warps,
                                   std::string_view Lanes,
                                   std::string_view Samples,
                                   std::string_view Stall) const {
    return (Has.Sass ? padLeft(Warps, 14) + padLeft(Lanes, 6) + "  " : "") +
           (Has.Stalls ? padLeft(Samples, 7) + padLeft(Stall, 19) + "  " : "");
  }
  [[nodiscard]] std::string blank() const { return gutter("", "", "", ""); }

  void writeInstruction(const MachineInstruction &I, SourceLine Where) {
    if (!I.Text->Label.empty())
      writeLine(colour::Plain, blank() + printable(I.Text->Label) + ":");
    if (std::exchange(Current, Where) != Where)
      writeLine(colour::Cyan,
                blank() + (Where.File ? printable(Where.brief() + "  " +
                                                  std::string(Text.at(Where)))
                                      : "(no line)"));
    const MachineCost &Cost = *I.Cost;
    const double Stalled = percentOf(Cost.Samples, K.MachineTotal.Samples);
    const auto Lanes = Cost.threadsPerWarp();
    writeLine(Stalled >= 10                 ? colour::Red
              : Stalled >= 2                ? colour::Yellow
              : Has.Sass && Cost.Warps == 0 ? colour::Faint
                                            : colour::Plain,
              gutter(formatCount(Cost.Warps), Lanes ? formatReal(*Lanes) : "",
                     Cost.Samples != 0 ? formatPercent(Stalled) : "",
                     printable(Cost.topStall())) +
                  "    " + profile::offsetLabel(I.Offset) + "  " +
                  printable(I.Text->whole()));
  }

  void writeLine(std::string_view Colour, std::string Line) {
    Line.erase(Line.find_last_not_of(' ') + 1);
    Out.writeLine(Colour, Line);
  }

  const KernelProfile &K;
  const Collected Has;
  Output &Out;
  SourceText Text;
  SourceLine Current;
};

/// Adds every function of the cubin that Counterflow did not put there.
void addKernels(const std::shared_ptr<CubinFile> &File, const Selection &Wanted,
                Profile &P) {
  const cubin::Cubin &Elf = File->elf();
  std::map<std::string_view, const profile::Listing *> UnitOf;
  for (const auto &Unit : listingsIn(Elf)) {
    P.Units.push_back(Unit);
    for (const profile::Function &F : Unit->Functions)
      UnitOf.emplace(F.Name, Unit.get());
  }
  for (const cubin::Cubin::Symbol &S : Elf.symbols()) {
    if (!Elf.ownsSection(S) || isOurs(S.Name))
      continue;
    auto K = std::make_unique<KernelProfile>();
    K->Symbol = S.Name;
    K->Name = readableName(S.Name);
    K->Unit = UnitOf[S.Name];
    if (!Wanted.hasKernel(*K))
      continue;
    K->Machine.push_back({File, K->Symbol, File->useFunction(S.Name), {}});
    P.Kernels.push_back(P.KernelStorage.emplace_back(std::move(K)).get());
  }
}

Profile loadProgram(const CommandOptions &Options) {
  const Selection Wanted(Options.Load);
  Profile P;
  withFile(Options.Program, [&](const cubin::Container &File) {
    for (const size_t Index :
         selectCubins(File, Options.Program, Options.Architecture))
      addKernels(std::make_shared<CubinFile>(File.cubin(Index)), Wanted, P);
  });
  if (P.Kernels.empty())
    throw Error(Options.Program + " has no kernel" +
                (Wanted.hasAllKernels() ? "" : " that matches --kernel"));
  // Better an error now than a listing with holes.
  for (const KernelProfile *K : P.Kernels)
    if (const auto Why = K->Machine.front().whyNoText())
      throw Error(*Why);
  return P;
}

Table instructionTable(const KernelList &Kernels) {
  const auto RowOf = [](const PlacedInstruction &Placed) {
    const auto &[K, I, Own, Users] = Placed;
    return makeRow(K->Name, architectureOf(*K), readableName(I.Routine),
                   I.Offset, I.Text->Label, I.Text->Guard, I.Text->Opcode,
                   I.Text->Operands, Own.path(), Own.Line, Users.path(),
                   Users.Line, ptxText(I.From.Code));
  };
  return Table::of(dataColumns({"kernel", "architecture", "function", "offset",
                                "label", "guard", "opcode", "operands", "file",
                                "line", "user_file", "user_line", "ptx"}),
                   listMachineCode(Kernels), RowOf);
}

/// How often each opcode stands in the code, whether or not it runs.
Table opcodeTable(const KernelList &Kernels) {
  std::map<std::string_view, uint64_t> Counts;
  const std::vector<PlacedInstruction> Code = listMachineCode(Kernels);
  for (const PlacedInstruction &Placed : Code)
    ++Counts[split(Placed.I.Text->Opcode, '.').front()];
  const auto RowOf = [Total = Code.size()](const auto &Entry) {
    return makeRow(Entry.first, Entry.second, percentOf(Entry.second, Total));
  };
  return Table::of({{"opcode", "opcode", Look::Text},
                    {"occurrences", "occurrences"},
                    {"percent", "share", Look::Percent}},
                   entriesByMost(Counts, std::identity()), RowOf);
}

} // namespace

void writeMachineListing(const KernelList &Kernels, Output &Out) {
  for (const KernelProfile *K : Kernels)
    if (!K->Machine.empty())
      ListingWriter(*K, Out).write();
  noteMissingText(Kernels);
}

void runSass(const CommandOptions &Options, Output &Out) {
  const Profile P = loadProgram(Options);
  if (Options.View.empty() && Options.Print.Form == Format::Text) {
    for (const std::string &Note :
         findSources(P.Units, Options.Load.SourceRoots))
      printMessage("note", Note);
    Out.chooseColours("auto");
    return writeMachineListing(P.Kernels, Out);
  }
  const Table T = Options.View.empty() ? instructionTable(P.Kernels)
                                       : opcodeTable(P.Kernels);
  Options.Print.writeAlone(Out, T);
}

} // namespace cf::report
