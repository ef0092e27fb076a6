// Rows are arrays rather than objects, which keeps a large page a third of the
// size. Each starts with the two values of its place.

#include "report/page/PageKernel.h"

#include "report/model/Bounds.h"
#include "report/model/ControlFlow.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/views/Views.h"

#include <utility>

namespace cf::report {
namespace {

/// The same number as in source.js.
constexpr uint64_t ContextLines = 3;

uint64_t countMachineInstructions(const KernelProfile &K) {
  return sumOf(K.Machine, [](const MachineFunction &F) {
    return F.Section == 0 ? F.Costs.size()
                          : F.Cubin->elf().sections()[F.Section].Bytes.size() /
                                cubin::MachineInstructionBytes;
  });
}

/// The first kernel fits whatever its size, so --kernel can show any.
bool take(uint64_t &Left, uint64_t Size) {
  if (Size > Left && Left != PageKernelWriter::Room)
    return false;
  Left -= std::min(Left, Size);
  return true;
}

} // namespace

void PageKernelWriter::writePlace(JsonWriter &Json, SourceLine Where) {
  Where = Unified.unify(Where);
  if (Where.File && FileNumbers.emplace(Where.File, Files.size()).second) {
    Files.push_back(Where.File);
    Places.emplace_back();
  }
  if (Where.File)
    Places[FileNumbers[Where.File]].insert(Where.Line);
  Json.values(Where.File ? FileNumbers[Where.File] : -1, Where.Line);
}

void PageKernelWriter::writeRow(JsonWriter &Json, SourceLine Where,
                                const auto &...Values) {
  Json.array([&] {
    writePlace(Json, Where);
    Json.values(Values...);
  });
}

void PageKernelWriter::writeFiles(JsonWriter &Json) {
  SourceText Source;
  Json.list(Files, [&](const profile::SourceFile *File) {
    const std::vector<std::string_view> &Text = Source.lines(*File);
    std::set<uint64_t> Shown;
    for (const uint32_t Line : Places[FileNumbers[File]]) {
      const uint64_t Around =
          LaunchLines.contains({File, Line}) ? 0 : ContextLines;
      for (uint64_t Near = std::max<uint64_t>(Line, Around + 1) - Around;
           Near <= std::min<uint64_t>(Line + Around, Text.size()); ++Near)
        Shown.insert(Near);
    }
    Json.newLine().object([&] {
      Json.key("path").value(File->Path);
      Json.key("isSystem").value(uint64_t{File->IsSystem});
      Json.key("lines").list(
          Shown, [&](uint64_t Line) { Json.tuple(Line, Text[Line - 1]); });
    });
  });
}

void PageKernelWriter::writeKernel(JsonWriter &Json, const KernelProfile &K) {
  LaunchLines.insert(Unified.unify(launchLine(K)));
  Json.key("reason").value(K.Reason);
  Json.key("bounds").value(Bounds(K).describe());
  writeJson(Json.key("mix"), mixView({&K}));
  Json.key("stalls").list(K.MachineTotal.Stalls, [&](const auto &Stall) {
    Json.tuple(Stall.first, Stall.second);
  });
  writeLines(Json, K);
  writeWarps(Json, K);
  writePtx(Json, K);
  writeSass(Json, K);
}

void PageKernelWriter::writeLines(JsonWriter &Json, const KernelProfile &K) {
  const std::vector<std::string_view> Counters = probeCounters({&K});
  const bool HasMore =
      K.Warps.Launches != 0 || !K.Machine.empty() || !Counters.empty();
  Json.key("counters").list(Counters);
  Json.key("lines").list(measureLines({&K}), [&](const LineCost &L) {
    Json.array([&] {
      writePlace(Json, L.Where);
      Json.values(L.Users.Instructions, L.Executions);
      const WarpWork &W = L.Warps;
      if (HasMore)
        Json.values(W.WarpInstructions, W.Splits, W.Sectors - W.IdealSectors,
                    W.Wavefronts - W.IdealWavefronts, L.Machine.Warps,
                    L.Machine.Samples);
      for (const std::string_view Name : Counters)
        Json.value(L.Probed.contains(Name) ? L.Probed.at(Name) : 0);
    });
  });
}

void PageKernelWriter::writeWarps(JsonWriter &Json, const KernelProfile &K) {
  std::vector<LineAccesses> Accesses = measureAccesses(K);
  sortByMost(Accesses, [](const LineAccesses &A) {
    return std::pair(A.Sum.Excess, A.Sum.Transactions);
  });
  Json.key("accesses").list(Accesses, [&](const LineAccesses &A) {
    const profile::SiteFigures &S = A.Sum;
    Json.array([&] {
      writePlace(Json, A.Where);
      const auto IfKnown = [&S](uint64_t Amount) {
        return S.HasAddresses ? std::optional(Amount) : std::nullopt;
      };
      Json.values(ptx::accessName(S.What), ptx::spaceName(S.Space), S.Requests,
                  IfKnown(S.Transactions), IfKnown(S.Transactions - S.Excess),
                  A.WorstInstruction);
    });
  });

  std::vector<WarpBlock> Branches = measureWarpBlocks(K);
  std::erase_if(Branches, [](const WarpBlock &B) { return B.Splits == 0; });
  sortByMost(Branches, [](const WarpBlock &B) { return B.IdleLanes; });
  Json.key("branches").list(Branches, [&](const WarpBlock &B) {
    writeRow(Json, B.Last, B.Issues, B.Splits, B.IdleLanes, B.LastInstruction);
  });
}

void PageKernelWriter::writePtx(JsonWriter &Json, const KernelProfile &K) {
  PtxNumbers.clear();
  if (!K.Listed)
    return;
  // Without counts there is still the code.
  std::vector<CountedFunction> Functions = K.functions();
  if (Functions.empty())
    for (const uint32_t Index : K.Listed->Functions)
      Functions.push_back({&K.Unit->Functions[Index], {}});
  uint64_t Size = 0;
  for (const CountedFunction &F : Functions)
    for (const profile::Block &B : F.Code->Blocks)
      Size += B.Instructions.size();
  if (!take(PtxLeft, Size))
    return;

  const MachineLines Lines(K);
  std::span<const uint64_t> Issues = K.Warps.Issues;
  std::span<const uint64_t> Threads = K.Warps.Threads;
  Json.key("functions").list(Functions, [&](const CountedFunction &F) {
    const auto Index = static_cast<uint32_t>(F.Code - K.Unit->Functions.data());
    Json.object([&] {
      Json.key("name").value(shortenSymbol(F.Code->Name));
      Json.key("counts").list(F.Counts);
      Json.key("blocks").list(F.Code->Blocks, [&](const profile::Block &B) {
        Json.newLine().object([&] {
          Json.key("label").value(B.Label);
          if (!Issues.empty()) {
            Json.key("warps").value(Issues.front());
            Json.key("threads").value(Threads.front());
            Issues = Issues.subspan(1);
            Threads = Threads.subspan(1);
          }
          Json.key("code").list(B.Instructions, [&](const auto &I) {
            if (!K.Machine.empty())
              PtxNumbers.emplace(&I, PtxNumbers.size());
            writeRow(Json, Lines.users({&I, Index, I.Position}), ptxText(&I));
          });
        });
      });
      if (!F.Counts.empty())
        Json.key("edges").list(countEdges(F), [&](const CountedEdge &E) {
          Json.tuple(E.From, E.To, E.Count);
        });
    });
  });
}

void PageKernelWriter::writeSass(JsonWriter &Json, const KernelProfile &K) {
  if (K.Machine.empty())
    return;
  const uint64_t Size = countMachineInstructions(K);
  std::string Problem;
  Json.key("sass").array([&] {
    if (!take(SassLeft, Size))
      return;
    std::string_view Routine = K.Machine.front().Name;
    for (const MachineFunction &F : K.Machine)
      Problem = F.whyNoText().value_or(Problem);
    for (const auto &[Kernel, I, Own, Users] : listMachineCode({&K})) {
      const auto Ptx = PtxNumbers.find(I.Listed);
      const bool IsNew = std::exchange(Routine, I.Routine) != I.Routine;
      writeRow(Json, Users, Ptx == PtxNumbers.end() ? -1 : Ptx->second,
               I.Offset, IsNew ? shortenSymbol(Routine) : I.Text->Label,
               I.Text->whole(), I.Cost->Warps, I.Cost->Threads, I.Cost->Samples,
               I.Cost->topStall());
    }
  });
  Json.key("sassProblem").value(Problem);
}

} // namespace cf::report
