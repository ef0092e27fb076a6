// A time can come before its launch's record, or in a later run that repeats
// it. So the two are paired only at the end.

#include "report/model/MeasurementSums.h"

#include "support/Bytes.h"
#include "support/Compression.h"

#include <algorithm>
#include <utility>

namespace cf::report {

void MeasurementSums::addTiming(size_t Run, KernelProfile &K,
                                const profile::Timing &T,
                                std::optional<size_t> Opening) {
  const DeviceSpan Span{T.StartNs, T.DurationNs,
                        static_cast<uint32_t>(T.Stream), true};
  if (T.Number != 0)
    Numbered.push_back({Run, T.Number, Span});
  else
    Unnumbered.push_back({.Fields = {.Status = profile::LaunchStatus::Observed,
                                     .Grid = T.Grid,
                                     .Block = T.Block,
                                     .DynamicSharedBytes = T.DynamicSharedBytes,
                                     .Device = T.Device},
                          .Kernel = &K,
                          .Run = Run,
                          .True = Span,
                          .Opening = Opening});
}

void MeasurementSums::addCubin(std::string_view Compressed) {
  StoredCubin &Stored = Cubins[hashBytes(Compressed)];
  if (!Stored.File)
    Stored.Compressed = Compressed;
  RunCubins.push_back(&Stored);
}

void MeasurementSums::addFigures(KernelProfile &K,
                                 const profile::MachineFigures &Figures) {
  if (std::ranges::count(Figures.Metrics, profile::PartialMetric) != 0) {
    K.IsMachinePartial = true;
    return;
  }
  std::shared_ptr<CubinFile> Cubin;
  if (Figures.Cubin != profile::NoCubin) {
    StoredCubin &Stored = *RunCubins[Figures.Cubin];
    if (!Stored.File)
      Stored.File = std::make_shared<CubinFile>(std::string(
          decompress(std::exchange(Stored.Compressed, {}), "a cubin").view()));
    Cubin = Stored.File;
  }
  auto F = std::ranges::find_if(K.Machine, [&](const MachineFunction &Known) {
    return Known.Cubin == Cubin && Known.Name == Figures.Function;
  });
  if (F == K.Machine.end()) {
    // The kernel's own code comes first.
    const bool IsOwn =
        Figures.Function == (K.Listed ? K.Listed->Name : K.Symbol);
    F = K.Machine.insert(IsOwn ? K.Machine.begin() : K.Machine.end(),
                         {Cubin,
                          Figures.Function,
                          Cubin ? Cubin->useFunction(Figures.Function) : 0,
                          {}});
  }
  for (const auto &[Offset, Metric, Value] : Figures.Figures) {
    F->Costs[Offset].add(Figures.Metrics[Metric], Value);
    K.MachineTotal.add(Figures.Metrics[Metric], Value);
  }
}

void MeasurementSums::addCounts(KernelProfile &K,
                                std::span<const uint64_t> Issues,
                                std::span<const uint64_t> Threads) {
  std::vector<Counted> &Sums = Counts[&K];
  Sums.resize(Issues.size());
  for (size_t Block = 0; Block < Sums.size(); ++Block) {
    Sums[Block].Issues += Issues[Block];
    Sums[Block].Threads += Threads[Block];
  }
}

/// These take the place of CUPTI's counts, where there are both.
void MeasurementSums::listCounts(KernelProfile &K,
                                 std::span<const Counted> Blocks) {
  for (const uint32_t Index : K.Listed->Functions) {
    const profile::Function &Code = K.Unit->Functions[Index];
    auto F =
        std::ranges::find(K.Machine, Code.Text.Unit, &MachineFunction::Name);
    if (F == K.Machine.end())
      F = K.Machine.insert(F, {nullptr, Code.Text.Unit, 0, {}});
    for (const profile::Block &B : Code.Blocks) {
      const auto [Issues, Threads] = Blocks.front();
      Blocks = Blocks.subspan(1);
      for (uint32_t Offset = offsetOf(B);
           const profile::Instruction &I : B.Instructions) {
        F->Listed[Offset] = {Code.Name,
                             {nullptr, Index, I.Position},
                             {&I == B.Instructions.data() ? B.Label : "",
                              I.Guard, I.Opcode, I.Operands},
                             &I};
        if (Issues != 0) {
          MachineCost &Cost = F->Costs[Offset];
          K.MachineTotal.Warps += Issues - std::exchange(Cost.Warps, Issues);
          K.MachineTotal.Threads +=
              Threads - std::exchange(Cost.Threads, Threads);
        }
        Offset += cubin::MachineInstructionBytes;
      }
    }
  }
  K.IsMachinePartial &= K.MachineTotal.Samples != 0;
}

void MeasurementSums::finish() {
  for (const auto &[K, Blocks] : Counts)
    listCounts(*K, Blocks);
  std::deque<LaunchProfile> &Launches = Result.Launches;
  const auto KeyOf = [](const LaunchProfile &L) {
    return std::pair(L.Run, L.Fields.Number);
  };
  // Most times come in order, and need no search.
  for (auto Next = Launches.begin(); !Numbered.empty(); Numbered.pop_front()) {
    const auto &[Run, Number, Span] = Numbered.front();
    const std::pair Key(Run, Number);
    if (Next == Launches.end() || KeyOf(*Next) != Key)
      Next = std::ranges::lower_bound(Launches, Key, {}, KeyOf);
    if (Next != Launches.end() && KeyOf(*Next) == Key)
      Next++->True = Span;
  }
  if (Unnumbered.empty())
    return;

  // An unnumbered launch goes before the first numbered one that started later.
  const auto StartOf = [](const LaunchProfile &L) {
    return std::pair(L.Run, L.True.StartNs);
  };
  std::ranges::sort(Unnumbered, {}, StartOf);
  std::deque<LaunchProfile> All;
  auto Next = Unnumbered.begin();
  for (; !Launches.empty(); Launches.pop_front()) {
    while (Next != Unnumbered.end() &&
           StartOf(*Next) < StartOf(Launches.front()))
      All.push_back(*Next++);
    All.push_back(Launches.front());
  }
  All.insert(All.end(), Next, Unnumbered.end());
  Launches = std::move(All);
}

} // namespace cf::report
