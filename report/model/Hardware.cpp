#include "report/model/Hardware.h"

#include "support/Formatting.h"

#include <algorithm>

namespace cf::report {

void HardwareSums::add(const profile::HardwareFigures &Figures) {
  for (const auto &[Which, Value] : Figures.Values)
    if (Which < Sums.size()) {
      Sums[Which].Value += Value;
      ++Sums[Which].Launches;
    }
}

HardwareSums &HardwareSums::operator+=(const HardwareSums &Other) {
  for (size_t Index = 0; Index < Sums.size(); ++Index) {
    Sums[Index].Value += Other.Sums[Index].Value;
    Sums[Index].Launches += Other.Sums[Index].Launches;
  }
  return *this;
}

uint64_t HardwareSums::measuredLaunches() const {
  return std::ranges::max(Sums, {}, &Sum::Launches).Launches;
}

std::optional<uint64_t> HardwareSums::total(Counter Which,
                                            uint64_t Launches) const {
  const Sum &Own = Sums[static_cast<size_t>(Which)];
  return Launches != 0 && Own.Launches == Launches ? std::optional(Own.Value)
                                                   : std::nullopt;
}

Traffic::Traffic(const HardwareSums &Sums, uint64_t Launches) {
  using Counter = HardwareSums::Counter;
  const auto CacheOf = [&](auto OfHits, auto OfMisses) -> Cache {
    const auto Hits = Sums.total(OfHits, Launches);
    const auto Misses = Sums.total(OfMisses, Launches);
    if (!Hits || !Misses)
      return {};
    return {*Hits + *Misses,
            ratioOf(100 * static_cast<double>(*Hits), *Hits + *Misses)};
  };
  DramReadBytes = Sums.total(Counter::DramReadBytes, Launches);
  DramWriteBytes = Sums.total(Counter::DramWriteBytes, Launches);
  if (DramReadBytes && DramWriteBytes)
    DramBytes = *DramReadBytes + *DramWriteBytes;
  L1 = CacheOf(Counter::L1Hits, Counter::L1Misses);
  L2 = CacheOf(Counter::L2Hits, Counter::L2Misses);
}

} // namespace cf::report
