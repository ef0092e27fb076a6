#include "report/page/PageCaches.h"

#include "abi/Hardware.h"
#include "support/Formatting.h"

#include <algorithm>

namespace cf::report {

PageCaches::PageCaches(const Profile &P) {
  const TracedLaunches Traced(P, "addresses");
  std::map<const KernelProfile *, uint64_t> Seen;
  std::multimap<uint64_t, TracedLaunch> ByTurn;
  for (const TracedLaunch &L : Traced.All)
    ByTurn.emplace(Seen[&L.kernel()]++, L);
  uint64_t RequestsLeft = 20'000'000;
  std::vector<TracedLaunch> Chosen;
  for (const auto &[Turn, L] : ByTurn)
    if (const uint64_t Own = L.Addresses->Record.Requests;
        Own <= RequestsLeft) {
      RequestsLeft -= Own;
      Chosen.push_back(L);
    }
  try {
    Kernels = modelCaches(P, Chosen);
  } catch (const Error &Why) {
    // A profile is often shared without its addresses.
    printMessage("note", std::string("the page has no model of the caches: ") +
                             Why.what());
    return;
  }
  if (Chosen.size() < Traced.All.size())
    printMessage("note", "the page models the caches for " +
                             countOf(Chosen.size(), "launch", "launches") +
                             "; `report --by cache` takes all");
}

void PageCaches::write(JsonWriter &Json, const KernelProfile &K) const {
  const auto Own = std::ranges::find(Kernels, &K, &ModelledKernel::Kernel);
  if (Own == Kernels.end() || Own->Sites.empty())
    return;
  const auto WriteLevel = [&](const char *Name, const CacheFigures &Level,
                              uint64_t Size, unsigned First, unsigned Last) {
    Json.object([&] {
      Json.key("name").value(Name);
      Json.key("size").value(Size);
      Json.key("sectors").value(Level.Sectors);
      Json.key("hits").value(Level.Hits);
      Json.key("misses").array([&] {
        for (unsigned Bits = First; Bits <= Last; ++Bits)
          Json.tuple(uint64_t{abi::SectorBytes} << Bits,
                     Level.missesWith(Bits));
      });
    });
  };
  const ModelledCaches Total = Own->total();
  Json.key("caches").object([&] {
    Json.key("launches").value(Own->Launches);
    Json.key("levels").array([&] {
      // From 1 KiB, and from 64 KiB to 1 GiB.
      WriteLevel("L1", Total.L1, Own->L1Bytes, 5, ModelledKernel::MostL1Bits);
      WriteLevel("L2", Total.L2, Own->L2Bytes, 11, 25);
    });
  });
}

} // namespace cf::report
