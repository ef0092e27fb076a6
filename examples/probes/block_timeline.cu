// Writes block_timeline.json, which ui.perfetto.dev opens: when each CTA ran,
// and on which SM. A CTA lasts as long as its first thread.

#include <counterflow/probe.h>

using namespace cf::probe;

struct Event {
  unsigned long long Site, Nanoseconds;
  unsigned Sm, Cta;
};
CF_RECORD(Event);

#ifdef __CUDA_ARCH__

__device__ void note(Site Here) {
  if ((threadIdx.x | threadIdx.y | threadIdx.z) != 0)
    return;
  Event Now{Here.id(), 0, 0,
            blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)};
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(Now.Nanoseconds));
  asm volatile("mov.u32 %0, %%smid;" : "=r"(Now.Sm));
  send(Now);
}
CF_HOOK(note, at(KernelStart | KernelEnd));

#else

#include <fstream>
#include <iomanip>
#include <map>

std::ofstream Out("block_timeline.json");
std::map<unsigned, Event> Running;
/// CTAs that share an SM get a track each, which is busy until this time.
std::map<unsigned, std::vector<unsigned long long>> Tracks;
unsigned long long Origin;
const char *Separator = "[\n";

void take(const Event &End) {
  Origin = Origin != 0 ? Origin : End.Nanoseconds - 1'000'000;
  if (siteOf(End.Site).Is == KernelStart) {
    Running[End.Cta] = End;
    return;
  }
  const Event Start = Running[End.Cta];
  std::vector<unsigned long long> &Busy = Tracks[Start.Sm];
  size_t Track = 0;
  while (Track < Busy.size() && Busy[Track] > Start.Nanoseconds)
    ++Track;
  Busy.resize(std::max(Busy.size(), Track + 1));
  Busy[Track] = End.Nanoseconds;
  Out << Separator << std::fixed << std::setprecision(3)
      << R"({"ph":"X","name":)" << std::quoted(siteOf(Start.Site).Kernel)
      << R"(,"pid":)" << Start.Sm << R"(,"tid":)" << Track << R"(,"ts":)"
      << (Start.Nanoseconds - Origin) / 1e3 << R"(,"dur":)"
      << (End.Nanoseconds - Start.Nanoseconds) / 1e3 << R"(,"args":{"cta":)"
      << Start.Cta << "}}";
  Separator = ",\n";
}
CF_ON_RECORD(Event, take);

/// With this, launches run one at a time, and so their CTAs are told apart.
void forget(const Launch &) { Running.clear(); }
CF_AFTER_LAUNCH(forget);

void finish() { Out << (Tracks.empty() ? "[]\n" : "\n]\n"); }
CF_AT_EXIT(finish);

#endif
