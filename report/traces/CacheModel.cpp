#include "report/traces/CacheModel.h"

#include "abi/Hardware.h"
#include "isa/ptx/Operands.h"
#include "profile/model/KernelBlocks.h"
#include "report/model/Bounds.h"
#include "report/traces/Parallel.h"
#include "report/traces/ReuseStack.h"
#include "report/traces/WarpStreams.h"
#include "support/Formatting.h"

#include <algorithm>
#include <mutex>
#include <numeric>

namespace cf::report {
namespace {

using abi::SectorBytes;
using profile::WarpRequest;

constexpr uint64_t KiB = 1024;

/// What a launch finds on its device.
struct Chip {
  Chip(const Profile &P, const LaunchProfile &L) {
    // A profile of an earlier release lacks some, and gets those of an H100.
    profile::DeviceInfo D{
        .Name = {}, .ComputeCapability = 90, .Multiprocessors = 132};
    for (const profile::DeviceInfo &Each : P.Runs[L.Run].Devices)
      if (Each.Ordinal == L.Fields.Device && Each.Multiprocessors != 0)
        D = Each;
    if (D.L2Bytes == 0 || D.MostThreads == 0)
      std::tie(D.L2Bytes, D.MostThreads, D.MostCtas, D.SharedBytes) =
          std::tuple(50 * KiB * KiB, 2048, 32, 228 * KiB);
    constexpr uint32_t MostMultiprocessors = 1024;
    Multiprocessors = std::min(D.Multiprocessors, MostMultiprocessors);

    const uint32_t Generation = D.ComputeCapability;
    const profile::KernelResources &Uses = L.Kernel->Resources;
    const uint64_t Shared = Uses.StaticSharedBytes +
                            L.Fields.DynamicSharedBytes +
                            (Generation >= 80 ? KiB : 0);
    const auto Fit = occupancyOf(D, Uses, L.Fields);
    Resident = Fit ? Fit->Ctas : 1;

    // From Volta on, shared memory is carved out of L1.
    const uint64_t Unified = Generation == 75                       ? 96
                             : Generation == 80 || Generation == 87 ? 192
                             : Generation >= 90 && Generation < 120 ? 256
                                                                    : 128;
    const uint64_t Carved = std::min(Resident * Shared, (Unified - 16) * KiB);
    L1Bytes = P.Caches.L1.value_or(Generation < 70 ? 24 * KiB
                                                   : (Unified * KiB) - Carved);
    // These have two halves, and half of what an SM reads is kept in both.
    const bool IsSplit =
        Generation == 80 || (Generation >= 90 && Generation < 110);
    L2Bytes = P.Caches.L2.value_or(IsSplit ? D.L2Bytes / 3 * 2 : D.L2Bytes);
  }

  uint32_t Multiprocessors = 0;
  /// CTAs on each.
  uint64_t Resident = 0;
  uint64_t L1Bytes = 0;
  uint64_t L2Bytes = 0;
};

/// By instruction.
std::vector<bool> findBypasses(const KernelProfile &K) {
  std::vector<bool> Bypasses;
  profile::forEachBlock(*K.Unit, *K.Listed,
                        [&](const auto &, const profile::Block &B, size_t) {
                          for (const profile::Instruction &I : B.Instructions)
                            Bypasses.push_back(bypassesL1(I.Opcode));
                        });
  return Bypasses;
}

bool spans(uint64_t Bytes, uint32_t Distance) {
  return Distance != ReuseStack::Far && Distance < Bytes / SectorBytes;
}

class Replay {
public:
  Replay(const Chip &On, const TracedLaunch &L)
      : On(On), Streams(L, WarpStreams::Keep::Cached),
        Bypasses(findBypasses(L.kernel())), Figures(Bypasses.size()),
        L1(On.Multiprocessors, ReuseStack(depthOfL1(On))) {}

  /// CTAs start in their order wherever there is room, and all warps that have
  /// started take turns, a request each.
  std::map<uint32_t, ModelledCaches> run() {
    struct Place {
      size_t Number = 0;
      std::vector<WarpStreams::Cursor> Warps;
    };
    const size_t Ctas = Streams.ctas().size();
    std::vector<Place> Places;
    while (Places.size() < std::min(On.Multiprocessors * On.Resident, Ctas))
      Places.push_back({Places.size(), {}});
    for (size_t Started = 0; !Places.empty();) {
      for (Place &At : Places) {
        if (At.Warps.empty() && Started < Ctas) {
          for (uint32_t Warp = 0; Warp < Streams.Warps; ++Warp)
            At.Warps.push_back(Streams.open(Started, Warp));
          ++Started;
        }
        std::erase_if(At.Warps, [&](WarpStreams::Cursor &Warp) {
          const WarpRequest *R = Warp.next();
          if (R)
            serve(*R, At.Number);
          return !R;
        });
      }
      if (Started == Ctas)
        std::erase_if(Places, [](const Place &At) { return At.Warps.empty(); });
    }
    std::map<uint32_t, ModelledCaches> Sites;
    for (uint32_t Index = 0; Index < Figures.size(); ++Index)
      if (Figures[Index])
        Sites[Index] = *Figures[Index];
    return Sites;
  }

private:
  static uint32_t depthOfL1(const Chip &On) {
    return std::clamp<uint64_t>(On.L1Bytes / SectorBytes,
                                1 << ModelledKernel::MostL1Bits, 1 << 30);
  }

  void findSectors(const WarpRequest &R, size_t Place) {
    Sectors.clear();
    const auto Add = [this](uint64_t Address) {
      const uint64_t Sector = Address / SectorBytes;
      if (Sectors.empty() || Sectors.back() != Sector)
        Sectors.push_back(Sector);
    };
    uint32_t Rank = 0;
    for (uint32_t Left = R.Mask; Left != 0; Left &= Left - 1, ++Rank)
      if (R.Space == ptx::MemorySpace::Global)
        Add(R.address(Rank));
      else
        for (uint32_t Word = 0; Word < R.Width; Word += sizeof Word)
          Add(placeInLocalMemory((Place * 32) + R.Warp, std::countr_zero(Left),
                                 R.address(Rank) + Word));
    std::ranges::sort(Sectors);
    Sectors.erase(std::unique(Sectors.begin(), Sectors.end()), Sectors.end());
  }

  struct Distances {
    uint32_t Reuse;
    uint32_t Need;
  };

  static void note(CacheFigures &Level, Distances Found, bool Hits) {
    ++Level.Sectors;
    Level.Hits += Hits;
    ++Level.Reuses[std::bit_width(Found.Reuse)];
    ++Level.Needs[std::bit_width(Found.Need)];
  }

  void serve(const WarpRequest &R, size_t Place) {
    std::unique_ptr<ModelledCaches> &Site = Figures[R.Instruction];
    if (!Site)
      Site = std::make_unique<ModelledCaches>();
    const bool Reads = R.What != ptx::Access::Store;
    const bool Writes = R.What != ptx::Access::Load;
    const bool UsesL1 = Reads != Writes && !Bypasses[R.Instruction];
    findSectors(R, Place);
    for (const uint64_t Sector : Sectors) {
      const uint32_t InL1 =
          UsesL1 ? L1[Place % On.Multiprocessors].use(Sector).Distance
                 : ReuseStack::Far;
      const bool HitsL1 = spans(On.L1Bytes, InL1);
      note(Site->L1, {InL1, InL1}, HitsL1);
      if (HitsL1 && !Writes)
        continue;
      const Distances InL2 = useInL2(Sector, Reads, Writes, *Site);
      const bool HitsL2 = !Reads || spans(On.L2Bytes, InL2.Need);
      note(Site->L2, InL2, HitsL2);
      // DRAM gives two sectors at a time.
      if (!HitsL2 && !std::ranges::binary_search(Sectors, Sector ^ 1))
        fetchUnasked(Sector ^ 1, *Site);
    }
  }

  enum : uint8_t { IsDirty = 1, IsUnasked = 2 };

  Distances useInL2(uint64_t Sector, bool Reads, bool Writes,
                    ModelledCaches &Site) {
    const auto [Distance, Flags] = L2.use(Sector);
    const bool IsThere = spans(On.L2Bytes, Distance);
    const bool WasDirty = IsThere && (*Flags & IsDirty) != 0;
    Site.DramReadBytes += Reads && !IsThere ? SectorBytes : 0;
    Site.DramWriteBytes += Writes && !WasDirty ? SectorBytes : 0;
    const uint8_t Before =
        std::exchange(*Flags, Writes || WasDirty ? IsDirty : 0);
    return {(Before & IsUnasked) != 0 ? ReuseStack::Far : Distance,
            Reads ? Distance : 0};
  }

  void fetchUnasked(uint64_t Sector, ModelledCaches &Site) {
    if (const auto [Distance, Flags] = L2.use(Sector);
        !spans(On.L2Bytes, Distance)) {
      Site.DramReadBytes += SectorBytes;
      *Flags = IsUnasked;
    }
  }

  const Chip &On;
  const WarpStreams Streams;
  const std::vector<bool> Bypasses;
  std::vector<std::unique_ptr<ModelledCaches>> Figures;
  std::vector<ReuseStack> L1;
  ReuseStack L2;
  std::vector<uint64_t> Sectors;
};

} // namespace

bool bypassesL1(std::string_view Opcode) {
  const auto Has = [Parts = split(Opcode, '.')](std::string_view Names) {
    return std::ranges::any_of(Parts,
                               [&](auto Part) { return isAmong(Part, Names); });
  };
  // Up to sm_75, even a weak access has a scope.
  return Has("cg cv volatile gpu sys BYPASS") ||
         (Has("STRONG") && Has("GPU SYS"));
}

CacheFigures &CacheFigures::operator+=(const CacheFigures &Other) {
  Sectors += Other.Sectors;
  Hits += Other.Hits;
  std::ranges::transform(Reuses, Other.Reuses, Reuses.begin(), std::plus());
  std::ranges::transform(Needs, Other.Needs, Needs.begin(), std::plus());
  return *this;
}

std::optional<double> CacheFigures::hitPercent() const {
  return ratioOf(100.0 * static_cast<double>(Hits), Sectors);
}

uint64_t CacheFigures::missesWith(unsigned Bits) const {
  return std::reduce(Needs.begin() + Bits + 1, Needs.end());
}

std::optional<uint64_t> CacheFigures::medianReuseBytes() const {
  const uint64_t All = Sectors - Reuses.back();
  uint64_t Spanned = 0;
  for (unsigned Bits = 0; All != 0; ++Bits) {
    Spanned += Reuses[Bits];
    if (2 * Spanned >= All)
      return uint64_t{SectorBytes} << Bits;
  }
  return std::nullopt;
}

ModelledCaches &ModelledCaches::operator+=(const ModelledCaches &Other) {
  L1 += Other.L1;
  L2 += Other.L2;
  DramReadBytes += Other.DramReadBytes;
  DramWriteBytes += Other.DramWriteBytes;
  return *this;
}

ModelledCaches ModelledKernel::total() const {
  ModelledCaches Sum;
  for (const auto &[Instruction, Site] : Sites)
    Sum += Site;
  return Sum;
}

std::vector<ModelledKernel>
modelCaches(const Profile &P, std::span<const TracedLaunch> Launches) {
  /// Each takes some hundred megabytes.
  constexpr size_t MostThreads = 8;
  std::map<const KernelProfile *, ModelledKernel> ByKernel;
  for (const TracedLaunch &L : Launches)
    if (ModelledKernel &K = ByKernel[&L.kernel()]; K.Launches++ == 0) {
      const Chip On(P, *L.Launch);
      K = {&L.kernel(), 1, On.L1Bytes, On.L2Bytes, {}};
    }
  std::mutex Mutex;
  forEachInParallel(
      Launches.size(),
      [&](size_t Index) {
        const TracedLaunch &L = Launches[Index];
        const Chip On(P, *L.Launch);
        const auto Sites = Replay(On, L).run();
        const std::scoped_lock Lock(Mutex);
        for (const auto &[Instruction, Site] : Sites)
          ByKernel[&L.kernel()].Sites[Instruction] += Site;
      },
      std::min(usableCores(), MostThreads));
  std::vector<ModelledKernel> All;
  for (const KernelProfile *K : P.Kernels)
    if (ByKernel.contains(K))
      All.push_back(std::move(ByKernel[K]));
  return All;
}

} // namespace cf::report
