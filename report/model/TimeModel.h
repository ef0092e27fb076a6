// A rough model of a kernel's time, for the gain of a cure: the same model is
// asked about the kernel as it is, and as it would be.

#pragma once

#include "report/model/Bounds.h"
#include "report/model/Profile.h"

namespace cf::report {

/// What some work asks of the GPU, over all launches.
struct Demand {
  /// Machine instructions that warps issue.
  double Steps = 0;
  // Cycles of one SM's units.
  double Special = 0;
  double Double = 0;
  double Tensor = 0;
  /// L1 and shared memory.
  double Memory = 0;

  double DramBytes = 0;
  /// Cycles for which warps wait for loads.
  double Waits = 0;

  Demand &add(const Demand &Other, double Times = 1);
};

/// As of a kernel's heaviest launch.
struct LaunchShape {
  double Ctas = 1;
  double CtaWarps = 1;
  double CtasPerSm = 1;
};

/// The stalls that a cure can shorten.
enum class Shortens : uint8_t { Any, Memory, Arithmetic };

struct Gain {
  /// The part of the kernel's time that would be saved, from 0 to below 1.
  double Share = 0;
  /// No change need reach it.
  bool IsBound = false;

  [[nodiscard]] double speedup() const { return 1 / (1 - Share); }
};

class TimeModel {
public:
  /// The kernel has counts. If it ran on the CPU, it is modelled on an H100.
  explicit TimeModel(const KernelProfile &K);

  struct Priced {
    /// How often a warp issued it.
    double Warps = 0;
    Demand Own;
  };
  /// In the order of SiteFigures::Instruction.
  [[nodiscard]] const Priced &instruction(size_t Index) const {
    return Instructions[Index];
  }
  [[nodiscard]] const LaunchShape &shape() const { return Shape; }
  /// A shape with the same work, in enough CTAs to fill the device.
  [[nodiscard]] LaunchShape filled() const;
  /// What the accesses would not ask for in the best layout.
  [[nodiscard]] Demand wasteOf(const profile::SiteFigures &Site) const;
  /// What the kernel would not ask for with that part fewer warp instructions.
  [[nodiscard]] Demand idleWork(double Share) const;

  /// Of all its launches.
  [[nodiscard]] double nanoseconds() const;
  [[nodiscard]] Gain gainOf(const Demand &Saved, Shortens Which) const;
  [[nodiscard]] Gain gainOf(const LaunchShape &Cured) const;
  /// If all its launches were one.
  [[nodiscard]] Gain gainOfFusing() const;
  /// If no warp ever waited, and the busiest unit set the time. Nothing if the
  /// kernel is already faster than that.
  [[nodiscard]] std::optional<Gain> gainOfNoWaits() const;

private:
  void price();
  [[nodiscard]] Demand demandOf(const profile::SiteFigures &Site) const;
  [[nodiscard]] std::array<double, 7> loads(const Demand &D,
                                            const LaunchShape &S) const;
  /// Without the fixed cost of each launch.
  [[nodiscard]] double cycles(const Demand &D, const LaunchShape &S) const;
  [[nodiscard]] double fixedShare() const;
  [[nodiscard]] Gain gainAt(double Cycles, Shortens Which) const;

  const KernelProfile &K;
  profile::DeviceInfo Device;
  Peaks Peak;
  double Launches;
  /// How many launches like the heaviest would do the same work.
  double Heavy;
  /// All threads, over those that were counted.
  double Scale = 1;
  LaunchShape Shape;
  /// The parts of the needed and of the excess sectors that DRAM serves.
  double NeededFromDram = 1;
  double ExcessFromDram = 0;
  std::vector<Priced> Instructions;
  Demand Total;
};

} // namespace cf::report
