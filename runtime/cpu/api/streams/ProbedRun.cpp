#include "runtime/cpu/api/streams/ProbedRun.h"

#include "runtime/cpu/api/device/Device.h"

#include <algorithm>
#include <cstring>

namespace cf::runtime::cpu::cudart {

class ProbeMemory final : public Probe::Memory {
public:
  ProbeMemory(Probe &Of, uint32_t On)
      : Lines((Of.stateBytes() / sizeof(Line)) + 1) {
    Device = On;
    Address = reinterpret_cast<uint64_t>(Lines.data());
    Records = Ring.get();
    RingAddress = reinterpret_cast<uint64_t>(Records);
    Of.attach(*this);
  }

  bool read(std::span<char> State) override {
    std::memcpy(State.data(), Lines.data(), State.size());
    return true;
  }
  bool write(uint64_t Offset, std::string_view Bytes) override {
    Bytes.copy(reinterpret_cast<char *>(Lines.data()) + Offset, Bytes.size());
    return true;
  }

private:
  struct alignas(128) Line {
    std::array<char, 128> Bytes;
  };
  std::vector<Line> Lines;
  std::unique_ptr<probe::abi::Ring> Ring = std::make_unique<probe::abi::Ring>();
};

namespace {

struct Probes {
  std::mutex Lock;
  std::map<std::pair<Probe *, uint32_t>, ProbeMemory> Memories;
  /// Launches that need another address in a unit's variable take turns.
  std::shared_mutex Turns;
};

} // namespace

ProbedRun::ProbedRun(const abi::cpu::Unit &Unit, const Launch &L,
                     bool IsCounted)
    : Record(L) {
  if (!L.Kernel || !L.Kernel->Listing ||
      L.Kernel->Listing->Probing.Path.empty())
    return;
  auto &All = immortal<Probes>();
  if (Probe *Own = L.Kernel->Probing; Own && IsCounted) {
    std::unique_lock Guard(All.Lock);
    Memory = &All.Memories.try_emplace({Own, L.Device}, *Own, L.Device)
                  .first->second;
    Guard.unlock();
    Awaited = Own->before(*Memory, L);
  }
  const uint64_t Wanted = Memory ? Memory->Address : 0;
  const std::string Name =
      rewrite::stateSymbolOf(L.Kernel->Listing->Probing.Image);
  for (const auto &V : std::span(Unit.Variables, Unit.VariableCount)) {
    if (V.Name != Name)
      continue;
    auto &Given = *static_cast<uint64_t *>(V.Address);
    for (Turn = std::shared_lock(All.Turns); Given != Wanted; Turn.lock()) {
      Turn.unlock();
      const std::scoped_lock Alone(All.Turns);
      Given = Wanted;
    }
  }
}

void ProbedRun::finish() {
  if (Awaited)
    Record.Kernel->Probing->after(*Memory, Record);
}

bool ProbedRun::isInRing(const void *Address) {
  auto &All = immortal<Probes>();
  const std::scoped_lock Guard(All.Lock);
  return std::ranges::any_of(All.Memories, [Address](const auto &Entry) {
    return Address == &Entry.second.Records->Limit;
  });
}

void fetchProbes() {
  auto &All = immortal<Probes>();
  const std::scoped_lock Guard(All.Lock);
  for (auto &[Key, Memory] : All.Memories)
    Key.first->fetch(Memory);
}

} // namespace cf::runtime::cpu::cudart
