// The page is the markup, style and scripts of this folder, and the profile as
// JSON. Each kernel's JSON is an element of its own, parsed when the kernel is
// shown.

#include "report/page/Html.h"

#include "report/model/Bounds.h"
#include "report/model/Lists.h"
#include "report/model/ProgramCode.h"
#include "report/model/Timeline.h"
#include "report/page/PageCaches.h"
#include "report/page/PageKernel.h"
#include "report/page/PageText.h"
#include "report/views/Findings.h"
#include "report/views/Views.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace cf::report {
namespace {

/// This keeps the page quick to open, however many launches there are.
constexpr size_t MostSlices = 20'000;
constexpr size_t MostRanges = 2'000;
constexpr size_t MostKernelsOfRange = 20;

/// The first device's peaks, per second.
void writeRoofs(JsonWriter &Json, const Profile &P) {
  if (P.Runs.empty() || P.Runs.front().Devices.empty())
    return Json.null();
  const profile::DeviceInfo &D = P.Runs.front().Devices.front();
  const std::optional<Peaks> Peak = peaksOf(D);
  if (!Peak)
    return Json.null();
  Json.object([&] {
    Json.key("device").value(D.Name);
    Json.key("fp32").value(Peak->Single);
    Json.key("fp64").value(Peak->Double);
    Json.key("bytes").value(Peak->Bytes);
  });
}

/// An output folder may be named after its host.
std::string withoutHostInPaths(std::string_view Note, std::string_view Host) {
  std::vector<std::string> Words;
  for (const std::string_view Word : split(Note, ' ')) {
    const bool NamesHost = !Host.empty() && Word.find(Host) != Word.npos;
    Words.emplace_back(NamesHost ? baseName(Word) : Word);
  }
  return join(Words, " ");
}

void writeTop(Output &Out, std::string_view Body) {
  Out << PageHead << "<style>\n" << PageStyle << "</style>\n" << Body;
}

void writeData(Output &Out, const std::string &Id, auto &&Fill) {
  Out << R"(<script type="application/json" id=")" << Id << "\">";
  JsonWriter Json(Out);
  Json.object([&] { Fill(Json); });
  Out << "</script>\n";
}

void writeBottom(Output &Out, std::string_view Script) {
  Out << "<script>\n"
      << CommonScript << Script << "</script>\n</body>\n</html>\n";
}

class PageWriter {
public:
  PageWriter(const Profile &P, Output &Out) : P(P), Out(Out) {
    for (const KernelProfile *K : P.Kernels)
      KernelNumbers.emplace(K, KernelNumbers.size());
  }

  void write() {
    writeTop(Out, PageBody);
    const PageCaches Caches(P);
    for (const KernelProfile *K : P.Kernels)
      writeData(Out, fmt::format("kernel{}", KernelNumbers[K]),
                [&](JsonWriter &Json) {
                  Code.writeKernel(Json, *K);
                  Caches.write(Json, *K);
                });
    writeData(Out, "profile", [&](JsonWriter &Json) { writeOverview(Json); });
    writeBottom(Out, PageScript);
  }

private:
  void writeOverview(JsonWriter &Json) {
    Json.key("heading").list(describeProfile(P));
    Json.key("code").value(codeName(P.Kernels));
    Json.key("notes").list(P.Notes);
    const std::vector<Finding> Findings = findFindings(P);
    writeFindings(Json.key("findings"), Findings);
    Json.key("findingPlaces").list(Findings, [&](const Finding &F) {
      Json.array([&] {
        Json.value(F.Kernel ? KernelNumbers[F.Kernel] : -1);
        Code.writePlace(Json, F.Where);
        Json.values(F.Metric, F.Instruction);
      });
    });
    writeJson(Json.key("kernels"), kernelView(P));
    writeJson(Json.key("runs"), runView(P));
    Json.key("shortNames").list(P.Kernels, [&](const KernelProfile *K) {
      Json.value(K->ShortName);
    });
    writeRoofs(Json.key("roofs"), P);
    writeRanges(Json);
    writeTimeline(Json);
    Code.writeFiles(Json.key("files"));
  }

  void writeRanges(JsonWriter &Json) {
    std::vector<size_t> Shown = P.rangesWithWeightiest(MostRanges);
    Shown.resize(std::min(Shown.size(), MostRanges));
    for (const size_t Index : Shown)
      RangeNumbers.emplace(Index, RangeNumbers.size());

    const Table All = rangeView(P);
    writeJson(Json.key("ranges"), Table::of(All.Columns, Shown, All.RowAt));
    Json.key("moreRanges").value(P.Ranges.size() - Shown.size());
    Json.key("rangeKernels").list(Shown, [&](size_t Index) {
      auto Kernels = P.kernelsIn(P.Ranges[Index]);
      Kernels.resize(std::min(Kernels.size(), MostKernelsOfRange));
      const uint64_t Whole = P.Ranges[Index].Totals.weight(P.Totals);
      Json.list(Kernels, [&](const auto &Entry) {
        const auto &[K, Totals] = Entry;
        Json.tuple(KernelNumbers[K], Totals.launches(),
                   ratioOf(100.0 * Totals.weight(P.Totals), Whole));
      });
    });
  }

  /// Past MostSlices, neighbouring launches of a track share a slice, which
  /// bears the kernel of the longest, and only the longest ranges have one.
  void writeTimeline(JsonWriter &Json) {
    struct Group {
      uint64_t StartNs = 0;
      uint64_t EndNs = 0;
      uint64_t Launches = 0;
      uint64_t LongestNs = 0;
      const LaunchProfile *Longest = nullptr;
    };
    Timeline T = makeTimeline(P);
    std::erase_if(T.Ranges, [this](const auto &Entry) {
      return !RangeNumbers.contains(Entry.second);
    });
    sortByMost(T.Ranges,
               [](const auto &Entry) { return Entry.first.DurationNs; });
    T.Ranges.resize(std::min(T.Ranges.size(), MostSlices));
    Json.key("tracks").list(T.Tracks, [&](const Track &Each) {
      Json.value((P.Runs.size() > 1 ? runName(P, Each.Run) + ", " : "") +
                 Each.Name);
    });

    std::vector<Group> Open(T.Tracks.size());
    const auto Close = [&](size_t Track) {
      if (const Group G = std::exchange(Open[Track], {}); G.Launches != 0)
        Json.tuple(Track, G.StartNs, G.EndNs, KernelNumbers[G.Longest->Kernel],
                   G.Longest->Fields.Number, G.Launches);
    };
    Json.key("slices").array([&] {
      for (size_t Index = 0; Index < T.Slices.size(); ++Index) {
        const LaunchProfile &Launch = P.Launches[Index];
        const auto [StartNs, DurationNs, Track] = T.Slices[Index];
        Group &G = Open[Track];
        G.StartNs = G.Launches++ == 0 ? StartNs : std::min(G.StartNs, StartNs);
        G.EndNs = std::max(G.EndNs, StartNs + DurationNs);
        if (!G.Longest || DurationNs > G.LongestNs)
          std::tie(G.Longest, G.LongestNs) = std::pair(&Launch, DurationNs);
        if (G.Launches > T.Slices.size() / MostSlices)
          Close(Track);
      }
      for (size_t Track = 0; Track < Open.size(); ++Track)
        Close(Track);
      for (const auto &[Slice, Range] : T.Ranges)
        Json.tuple(Slice.Track, Slice.StartNs, Slice.StartNs + Slice.DurationNs,
                   RangeNumbers[Range], uint64_t{0}, uint64_t{0});
    });
  }

  const Profile &P;
  Output &Out;
  std::unordered_map<const KernelProfile *, int64_t> KernelNumbers;
  /// By index in Profile::Ranges, for those that the page has.
  std::unordered_map<size_t, size_t> RangeNumbers;
  PageKernelWriter Code;
};

} // namespace

void findMachineCode(Profile &P, const std::string &Program) {
  if (!Program.empty()) {
    if (!attachMachineCode(P, Program))
      throw Error(Program + " is not the program of this profile, or "
                            "has been built again since");
    return;
  }
  if (P.Runs.empty() || P.Runs.front().Info.Command.empty() ||
      P.Runs.front().Info.Where == profile::Backend::Cpu ||
      std::ranges::all_of(P.Kernels, [](const KernelProfile *K) {
        return !K->Listed || K->isMachineCode() || !K->Machine.empty();
      }))
    return;
  try {
    attachMachineCode(P, P.Runs.front().Info.Command.front());
  } catch (const std::runtime_error &) {
    // The page says how to get the machine code.
    return;
  }
}

void removeHostsAndArguments(Profile &P) {
  for (RunProfile &Run : P.Runs) {
    for (std::string &Note : P.Notes)
      Note = withoutHostInPaths(Note, Run.Info.Host);
    Run.Info.Host.clear();
    Run.Info.Job.clear();
    if (!Run.Info.Command.empty())
      Run.Info.Command = {std::string(baseName(Run.Info.Command.front()))};
  }
}

void writeHtml(const Profile &P, Output &Out) { PageWriter(P, Out).write(); }

void writeComparisonPage(Output &Out,
                         const std::function<void(JsonWriter &)> &WriteData) {
  writeTop(Out, ComparisonBody);
  writeData(Out, "profile", WriteData);
  writeBottom(Out, ComparisonScript);
}

} // namespace cf::report
