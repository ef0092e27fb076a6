// Two runs launch alike if they launch the same code in the same shapes and in
// the same order. Host threads race, so only the order within a stream counts.

#include "report/commands/Repeats.h"

#include "profile/format/ProfileReader.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/model/Profile.h"
#include "support/File.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <fstream>
#include <map>

namespace cf::report {
namespace {

using profile::RecordKind;

/// Gives each distinct kernel and shape a number, the same in both files.
class LaunchKinds {
public:
  uint32_t numberOf(const profile::Listing *Unit, const std::string &Name,
                    const profile::Launch &L) {
    const auto [Entry, IsNew] =
        Numbers.try_emplace({Unit,
                             Name,
                             {L.Grid.X, L.Grid.Y, L.Grid.Z, L.Block.X,
                              L.Block.Y, L.Block.Z, L.DynamicSharedBytes}},
                            Texts.size());
    if (IsNew)
      Texts.push_back(fmt::format(
          "{}<<<{}, {}{}>>>", shortenSymbol(Name), formatShape(L.Grid),
          formatShape(L.Block),
          L.DynamicSharedBytes ? fmt::format(", {}", L.DynamicSharedBytes)
                               : ""));
    return Entry->second;
  }

  std::vector<std::string> Texts;

private:
  std::map<std::tuple<const profile::Listing *, std::string,
                      std::array<uint64_t, 7>>,
           uint32_t>
      Numbers;
};

struct Launched {
  uint64_t Number;
  uint32_t Kind;
  std::pair<uint32_t, uint64_t> Stream;
  bool IsClosed;
};

struct LaunchedRun {
  profile::Repetition Identity;
  /// Sorted by number.
  std::vector<Launched> Launches;
};

class LaunchCollector final : public profile::ProfileVisitor {
public:
  explicit LaunchCollector(LaunchKinds &Kinds) : Kinds(Kinds) {}

  void beginRun(const profile::RunRecord &Run) override {
    Runs.push_back({{Run.Info.Pid, Run.Info.StartUnixNs}, {}});
    Units.clear();
    Kernels.clear();
    IsRepetition = false;
  }
  void repetition(const profile::Repetition & /*Of*/) override {
    IsRepetition = true;
  }
  void endRun(bool /*Complete*/) override {
    std::ranges::sort(Runs.back().Launches, {}, &Launched::Number);
    if (IsRepetition)
      Runs.pop_back();
  }
  void listing(const std::shared_ptr<const profile::Listing> &Unit,
               std::string_view /*Encoded*/) override {
    Units.push_back(Unit.get());
  }
  void kernel(const profile::KernelRecord &K) override {
    Named &Own = Kernels.emplace_back(Named{.Name = K.Name});
    if (K.Unit == profile::NoListing)
      return;
    const profile::Kernel &Listed = Units[K.Unit]->Kernels[K.Index];
    Own.IsClosed = Listed.Refusal.starts_with(profile::ClosedCodeRefusal);
    // A run that only measures does not list machine code.
    if (!Units[K.Unit]->IsMachineCode) {
      Own.Unit = Units[K.Unit];
      Own.Name = Listed.Name;
    }
  }
  void launch(const profile::LaunchRecord &Record,
              std::span<const uint64_t> /*BlockCounts*/) override {
    const profile::Launch &L = Record.Fields;
    const auto &[Unit, Name, IsClosed] = Kernels[L.Kernel];
    Runs.back().Launches.push_back({L.Number,
                                    Kinds.numberOf(Unit, Name, L),
                                    {L.Device, L.Stream},
                                    IsClosed});
  }

  std::vector<LaunchedRun> Runs;

private:
  struct Named {
    const profile::Listing *Unit = nullptr;
    std::string Name;
    bool IsClosed = false;
  };

  LaunchKinds &Kinds;
  bool IsRepetition = false;
  std::vector<const profile::Listing *> Units;
  std::vector<Named> Kernels;
};

/// The launches of one stream after another, in an order that does not depend
/// on the streams' names, and how many launches each stream has.
std::pair<std::vector<Launched>, std::vector<size_t>>
byStream(const std::vector<Launched> &Launches) {
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Launched>> Named;
  for (const Launched &L : Launches)
    Named[L.Stream].push_back(L);
  auto Streams = mapped(Named, [](const auto &Entry) { return &Entry.second; });
  std::ranges::sort(Streams, [](const auto *A, const auto *B) {
    return std::ranges::lexicographical_compare(*A, *B, {}, &Launched::Kind,
                                                &Launched::Kind);
  });
  std::pair<std::vector<Launched>, std::vector<size_t>> All;
  for (const std::vector<Launched> *Stream : Streams) {
    All.first.insert(All.first.end(), Stream->begin(), Stream->end());
    All.second.push_back(Stream->size());
  }
  return All;
}

bool areAlike(const std::vector<Launched> &A, const std::vector<Launched> &B) {
  return std::ranges::equal(A, B, {}, &Launched::Kind, &Launched::Kind);
}

struct Pairing {
  profile::Repetition First;
  /// The first run's numbers by the repeat's, where they are not the same.
  std::map<uint64_t, uint64_t> Numbers;
};

/// Closed libraries tune themselves, so their launches may differ. This takes
/// them out, pairs those of a kind in order, and leaves the rest no number.
std::map<uint64_t, uint64_t> pairClosed(std::vector<Launched> &First,
                                        std::vector<Launched> &Repeat) {
  std::multimap<uint32_t, uint64_t> Waiting;
  for (const Launched &L : First)
    if (L.IsClosed)
      Waiting.emplace(L.Kind, L.Number);
  std::map<uint64_t, uint64_t> Numbers;
  for (const Launched &L : Repeat)
    if (L.IsClosed) {
      const auto Next = Waiting.lower_bound(L.Kind);
      Numbers[L.Number] = Next != Waiting.end() && Next->first == L.Kind
                              ? Waiting.extract(Next).mapped()
                              : 0;
    }
  for (std::vector<Launched> *Launches : {&First, &Repeat})
    std::erase_if(*Launches, std::mem_fn(&Launched::IsClosed));
  return Numbers;
}

class RunPairer {
public:
  RunPairer(const std::string &FirstPath, const std::string &RepeatPath) {
    profile::ProfileReader Reader;
    LaunchCollector First(Kinds);
    LaunchCollector Repeat(Kinds);
    const bool IsCutOff = Reader.readFile(FirstPath, First).CutOff;
    Reader.readFile(RepeatPath, Repeat);
    if (IsCutOff)
      Difference = FirstPath + " is cut off";
    else if (First.Runs.size() < Repeat.Runs.size())
      Difference = "more processes launched kernels than at first";
    for (size_t Back = Repeat.Runs.size(); Back > 0 && !Difference; --Back)
      pair(First.Runs.end()[-Back], Repeat.Runs.end()[-Back]);
  }

  std::vector<Pairing> Pairs;
  std::optional<std::string> Difference;

private:
  void pair(LaunchedRun &First, LaunchedRun &Repeat) {
    auto OfClosed = pairClosed(First.Launches, Repeat.Launches);
    if (!areAlike(First.Launches, Repeat.Launches)) {
      auto [Firsts, FirstSizes] = byStream(First.Launches);
      auto [Repeats, RepeatSizes] = byStream(Repeat.Launches);
      if (FirstSizes != RepeatSizes || !areAlike(Firsts, Repeats))
        return describe(First.Launches, Repeat.Launches);
      First.Launches = std::move(Firsts);
      Repeat.Launches = std::move(Repeats);
    }
    Pairing &Pair = Pairs.emplace_back();
    Pair.First = First.Identity;
    Pair.Numbers = std::move(OfClosed);
    for (size_t Index = 0; Index < First.Launches.size(); ++Index)
      if (Repeat.Launches[Index].Number != First.Launches[Index].Number)
        Pair.Numbers[Repeat.Launches[Index].Number] =
            First.Launches[Index].Number;
  }

  void describe(const std::vector<Launched> &First,
                const std::vector<Launched> &Repeat) {
    const auto [A, B] = std::ranges::mismatch(First, Repeat, {},
                                              &Launched::Kind, &Launched::Kind);
    if (A == First.end() || B == Repeat.end()) {
      Difference = fmt::format("it made {} at first, and then {}",
                               countOf(First.size(), "launch", "launches"),
                               formatCount(Repeat.size()));
      return;
    }
    const std::string &Was = Kinds.Texts[A->Kind];
    const std::string &Now = Kinds.Texts[B->Kind];
    Difference =
        fmt::format("launch {} was {} at first, and then {}", A->Number, Was,
                    Was == Now ? "other code of that name" : Now);
  }

  LaunchKinds Kinds;
};

} // namespace

std::optional<std::string> compareLaunches(const std::string &First,
                                           const std::string &Repeat) {
  return RunPairer(First, Repeat).Difference;
}

void appendRepeat(const std::string &First, const std::string &Repeat) {
  const RunPairer Paired(First, Repeat);
  if (Paired.Difference)
    throw Error(*Paired.Difference);

  std::string Records;
  std::ifstream In(Repeat, std::ios::binary);
  size_t Runs = 0;
  for (profile::RecordScanner Scanner(In); Scanner.next();) {
    const auto Renumber = [&](auto Record) {
      ByteReader(Scanner.payload())(Record);
      const auto &Numbers = Paired.Pairs.at(Runs - 1).Numbers;
      if (const auto Other = Numbers.find(Record.Number);
          Other != Numbers.end())
        Record.Number = Other->second;
      profile::appendRecord(Records, Scanner.kind(), Record);
    };
    if (Scanner.kind() == RecordKind::Timing) {
      Renumber(profile::Timing());
    } else if (Scanner.kind() == RecordKind::Hardware) {
      Renumber(profile::HardwareFigures());
    } else if (Scanner.kind() != RecordKind::Launch &&
               Scanner.kind() != RecordKind::InRange) {
      const size_t Start = profile::openRecord(Records);
      Records += Scanner.payload();
      profile::sealRecord(Records, Start, Scanner.kind());
    }
    if (Scanner.kind() == RecordKind::Run)
      profile::appendRecord(Records, RecordKind::Repetition,
                            Paired.Pairs.at(Runs++).First);
  }
  File Target(First);
  if (!Target.tryLock())
    throw Error("another process is writing " + First);
  Target.append(Records);
}

} // namespace cf::report
