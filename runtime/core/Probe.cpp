#include "runtime/core/Probe.h"

#include "support/Errors.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace cf::runtime {

using rewrite::ProbeImage;

Probe::Probe(Session &Owner, const profile::Probe &Info)
    : Owner(Owner), Info(Info), Image(rewrite::decodeProbeImage(Info.Image)),
      Poller("cf-probe", std::chrono::microseconds(200),
             [this] { return poll(); }),
      Process(getpid()) {
  if (!Image.HostCode.empty())
    loadHostCode();
}

void Probe::loadHostCode() {
  // It stays open, since the loader knows a library by its path.
  const int File = memfd_create("probe", MFD_CLOEXEC);
  const std::string &Bytes = Image.HostCode;
  if (File < 0 || write(File, Bytes.data(), Bytes.size()) != std::ssize(Bytes))
    throw Error(std::strerror(errno));
  void *Library =
      dlopen(("/proc/self/fd/" + std::to_string(File)).c_str(), RTLD_NOW);
  if (!Library)
    throw Error(dlerror());
  Host = static_cast<probe::abi::Host *>(dlsym(Library, "__cf_host"));
  Host->Owner = this;
  Host->SiteAt = [](void *Own,
                    unsigned long long Index) -> const probe::SiteInfo * {
    const std::deque<Site> &All = static_cast<Probe *>(Own)->Sites;
    return Index < All.size() ? &All[Index] : nullptr;
  };
  Host->SiteOf = [](void *Own,
                    unsigned long long Id) -> const probe::SiteInfo * {
    static const Site None{
        {0, "", "", "", "", 0, probe::Other, nullptr, 0}, nullptr, {}, {}};
    const auto &All = static_cast<Probe *>(Own)->SitesById;
    const auto Found = All.find(Id);
    return Found == All.end() ? &None : Found->second;
  };
  Host->TotalOf = [](const probe::SiteInfo &Given,
                     const char *Name) -> unsigned long long {
    const auto &Own = static_cast<const Site &>(Given);
    for (size_t Index = 0; Index < Own.Totals.size(); ++Index)
      if (Own.Of->Counters[Index] == Name)
        return Own.Totals[Index];
    return 0;
  };
  // A variable that only the device has may share its name with the C
  // library's.
  Dl_info Home{};
  dladdr(Host, &Home);
  for (const ProbeImage::Variable &V : Image.Variables)
    if (Dl_info Found{}; void *Copy = dlsym(Library, V.Name.c_str()))
      if (dladdr(Copy, &Found) != 0 && Found.dli_fbase == Home.dli_fbase)
        Copies.emplace_back(&V, static_cast<char *>(Copy));
  dlerror();
}

void Probe::addKernel(const KnownKernel &Kernel) {
  const std::scoped_lock Lock(Mutex);
  const profile::Listing &Unit = *Kernel.Listing;
  for (const uint32_t Index : Kernel.Info->Functions)
    for (const profile::Function &F = Unit.Functions[Index];
         const profile::ProbeSite &Listed : F.Sites) {
      Site *&Own = SitesById[Listed.Id];
      if (Own) {
        if (Own->Kernel != Kernel.Demangled)
          Own->Kernel = "";
        continue;
      }
      Own = &Sites.emplace_back();
      if (Listed.Block != Listed.NoBlock)
        for (const profile::Instruction &I :
             F.Blocks[Listed.Block].Instructions)
          Own->OpcodeList.push_back(I.Opcode.c_str());
      const uint32_t Position = profile::usersPosition(Unit, Listed.Position);
      const profile::SourcePosition &Where = Unit.Positions[Position];
      static_cast<probe::SiteInfo &>(*Own) = {
          Listed.Id,
          Info.Hooks[Listed.Hook].c_str(),
          Kernel.Demangled.c_str(),
          Listed.Opcode.c_str(),
          Position == 0 ? "" : Unit.Files[Where.File].Path.c_str(),
          Where.Line,
          static_cast<probe::Class>(Listed.Class),
          Own->OpcodeList.data(),
          static_cast<unsigned>(Own->OpcodeList.size())};
      Own->Of = &Info;
      Own->Totals.resize(Info.Counters.size());
    }
}

bool Probe::attach(Memory &M) {
  const std::scoped_lock Lock(Mutex);
  std::string &State =
      ByDevice.try_emplace(M.Device, Image.State).first->second.State;
  M.Records->Limit = probe::abi::RingWords;
  const probe::abi::Control Start{
      0, probe::abi::RingWords,
      reinterpret_cast<probe::abi::Ring *>(M.RingAddress)};
  for (const ProbeImage::Variable &V : Image.Variables)
    if (V.Name == "__cf_control")
      std::memcpy(&State[V.Offset], &Start, sizeof Start);
  if (!M.write(0, State))
    return false;
  Memories.push_back(&M);
  return true;
}

void Probe::fetch(Memory &M) {
  const std::scoped_lock Lock(Mutex);
  Values &Known = ByDevice[M.Device];
  std::string Now(stateBytes(), '\0');
  // At exit, CUDA can be gone before the last call.
  if (const uint64_t Launches = Begun; M.read(Now))
    Known = {std::move(Now), false, Launches};
  else
    Known.IsStale |= Known.Begun != Launches;
}

void Probe::withVariables(Values &Known, Memory *M,
                          void (*Run)(const probe::Launch &), const Launch *L) {
  for (const auto &[V, Copy] : Copies)
    std::memcpy(Copy, &Known.State[V->Offset], V->Bytes);
  if (!L)
    return Host->AtExit();
  Run({L->Kernel->Demangled.c_str(),
       L->Number,
       {L->Grid[0], L->Grid[1], L->Grid[2]},
       {L->Block[0], L->Block[1], L->Block[2]},
       L->Device,
       M->First,
       M->Last});
  for (const auto &[V, Copy] : Copies)
    if (const std::string_view Now(Copy, V->Bytes);
        Known.State.compare(V->Offset, V->Bytes, Now) != 0) {
      Known.State.replace(V->Offset, V->Bytes, Now);
      M->write(V->Offset, Now);
    }
}

Probe::Turn Probe::before(Memory &M, const Launch &L) {
  if (!waitsForLaunches())
    return {};
  Turn Own(M.Turns);
  if (std::exchange(M.HasEnded, false))
    M.First = L.Number;
  M.Last = L.Number;
  const std::scoped_lock Lock(Mutex);
  if (Host->BeforeLaunch && !IsClosed)
    withVariables(ByDevice[M.Device], &M, Host->BeforeLaunch, &L);
  return Own;
}

void Probe::after(Memory &M, const Launch &L) {
  const std::scoped_lock Lock(Mutex);
  M.HasEnded = true;
  while (takeRecords(M)) {
  }
  if (!Copies.empty())
    fetch(M);
  if (Values &Known = ByDevice[M.Device];
      Host->AfterLaunch && !IsClosed && !Known.IsStale)
    withVariables(Known, &M, Host->AfterLaunch, &L);
}

void Probe::noteEnd(const Launch &L, std::span<const uint64_t> Tallies) {
  --Running;
  if (Tallies.empty() || !Host)
    return;
  const std::scoped_lock Lock(Mutex);
  for (const uint32_t Index : L.Kernel->Info->Functions) {
    const profile::Function &F = L.Kernel->Listing->Functions[Index];
    for (const profile::ProbeSite &Listed : F.Sites)
      for (uint32_t Tally = Listed.FirstTally;
           const uint32_t Counter : Listed.Counters)
        SitesById[Listed.Id]->Totals[Counter] += Tallies[Tally++];
    Tallies = Tallies.subspan(F.Tallies.size());
  }
}

Worker::Next Probe::poll() {
  // Read first, so that an ended launch's last records are still found.
  const bool IsBusy = Running > 0;
  const std::scoped_lock Lock(Mutex);
  bool HasTaken = false;
  for (Memory *M : Memories)
    HasTaken |= takeRecords(*M);
  return HasTaken              ? Worker::Next::Hurry
         : IsBusy && !IsClosed ? Worker::Next::Poll
                               : Worker::Next::Rest;
}

void Probe::close() {
  if (getpid() != Process)
    return;
  const std::scoped_lock Lock(Mutex);
  // A ring never holds more than this, unless a kernel is still running.
  for (Memory *M : Memories)
    for (const uint64_t End = M->Taken + probe::abi::RingWords;
         M->Taken < End && takeRecords(*M);) {
    }
  IsClosed = true;
  for (Memory *M : Memories)
    std::atomic_ref(M->Records->Limit) = ~0ULL;
  for (const std::string &Hook : Info.Hooks)
    if (std::ranges::none_of(Sites,
                             [&](const Site &S) { return S.Hook == Hook; }))
      Owner.logOnce(LogLevel::Warn,
                    "the hook " + Hook + " of " + path() +
                        " matches nothing in the kernels that ran");
  for (auto &[Device, Known] : ByDevice) {
    if (!Host || !Host->AtExit)
      break;
    if (Known.IsStale && !Copies.empty())
      Owner.logOnce(LogLevel::Warn, "the variables of " + path() +
                                        " were lost with the device, so its "
                                        "CF_AT_EXIT does not run");
    else
      withVariables(Known, nullptr, nullptr, nullptr);
  }
  if (Host)
    Host->Destroy();
  std::fflush(stdout);
}

} // namespace cf::runtime
