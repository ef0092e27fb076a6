// Occupancy, waves and shares of the peaks, on an H100.

#include "report/model/Bounds.h"

#include <gmock/gmock.h>

namespace cf::report {
namespace {

using testing::DoubleNear;
using testing::Optional;

KernelProfile kernelOf(uint32_t Ctas, uint32_t Threads, uint32_t Registers,
                       uint64_t SharedBytes = 0) {
  KernelProfile K;
  K.Device = {0,    "H100",   90,   132, 1'980'000, 2'619'000,
              5120, 50 << 20, 2048, 32,  228 << 10};
  K.Heaviest.Grid.X = Ctas;
  K.Heaviest.Block.X = Threads;
  K.Heaviest.DynamicSharedBytes = SharedBytes;
  K.Resources.Registers = Registers;
  return K;
}

// An SM has 65,536 registers in four parts, and keeps 1 KiB for each CTA.
TEST(Bounds, OccupancyNamesItsLimit) {
  for (const auto &[K, Text] : {
           // Nsight Compute has 3.79 waves for this launch.
           std::pair(kernelOf(4000, 256, 18),
                     "occupancy up to 100.0%, 3.79 waves"),
           std::pair(kernelOf(264, 256, 128),
                     "occupancy up to 25.0% (limited by registers), 1 wave"),
           std::pair(
               kernelOf(396, 128, 32, 57 << 10),
               "occupancy up to 18.8% (limited by shared memory), 1 wave"),
           std::pair(kernelOf(8448, 32, 16),
                     "occupancy up to 50.0% (limited by CTAs), 2 waves"),
           std::pair(kernelOf(264, 768, 16),
                     "occupancy up to 75.0% (limited by threads), 1 wave"),
           std::pair(kernelOf(264, 256, 0), ""),
       })
    EXPECT_EQ(Bounds(K).describe(), Text);
  EXPECT_THAT(
      Bounds(kernelOf(264 + 66, 1024, 32)).Resident,
      Optional(testing::Field(&Bounds::Residence::LastWavePercent, 25)));
}

// The data sheet has 3.35 TB/s, and 67 TFLOP/s in single precision.
TEST(Bounds, SharesNeedTheTrueTimeOfWhatWasCounted) {
  KernelProfile K = kernelOf(1, 32, 16);
  K.Cost.BytesBySpace[static_cast<size_t>(Space::Global)].Sum = 1'675'000'000;
  K.Cost.FlopsByPrecision[static_cast<size_t>(Precision::Single)].Sum =
      6'700'000'000;
  K.Totals.Launches[0] = K.Totals.Timed = 1;
  K.Totals.TrueNs = 1'000'000;
  EXPECT_THAT(Bounds(K).BandwidthPercent, Optional(DoubleNear(50, 0.1)));
  EXPECT_THAT(Bounds(K).ArithmeticPercent, Optional(DoubleNear(10, 0.1)));

  K.Cost.FlopsByPrecision[static_cast<size_t>(Precision::Tensor)].Sum = 1;
  EXPECT_FALSE(Bounds(K).ArithmeticPercent);
  K.Totals.Timed = 2;
  EXPECT_FALSE(Bounds(K).BandwidthPercent);
}

} // namespace
} // namespace cf::report
