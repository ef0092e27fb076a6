// Sums a stream of records into a Profile.

#pragma once

#include "profile/format/ProfileReader.h"
#include "report/model/MeasurementSums.h"
#include "report/model/Profile.h"
#include "report/model/RangeSums.h"
#include "report/model/Selection.h"

#include <map>

namespace cf::report {

class ProfileBuilder final : public profile::ProfileVisitor {
public:
  explicit ProfileBuilder(const LoadOptions &Options)
      : Selected(Options), KeepLaunches(Options.KeepLaunches),
        Code(Options.Code), InRanges(Result, Selected, Options) {}

  void beginRun(const profile::RunRecord &Run) override;
  void endRun(bool Complete) override;
  void device(const profile::DeviceInfo &Device) override;
  void listing(const std::shared_ptr<const profile::Listing> &Unit,
               std::string_view Encoded) override;
  void kernel(const profile::KernelRecord &Record) override;
  void range(const profile::NvtxRange &R) override { InRanges.addRange(R); }
  void launch(const profile::LaunchRecord &Record,
              std::span<const uint64_t> BlockCounts) override;
  void warps(const profile::Launch &L, const profile::WarpFigures &Figures,
             std::span<const uint64_t> BlockCounts) override;
  void addresses(const profile::AddressRecord &File) override;
  void note(const profile::Note &N) override;
  void repetition(const profile::Repetition &Of) override;
  void timing(const profile::Timing &T) override;
  void hardware(const profile::HardwareFigures &Figures) override;
  void cubin(std::string_view Compressed) override {
    Measured.addCubin(Compressed);
  }
  void machineFigures(const profile::MachineFigures &Figures) override;

  [[nodiscard]] bool hasBothLevels() const {
    return CountedIn[0] != 0 && CountedIn[1] != 0;
  }
  void markFluxFiles() { Result.IsFromFluxFiles = true; }
  void endFile(const std::string &Path, const profile::ReadOutcome &Outcome);
  Profile finish();

private:
  /// A kernel within the current run.
  struct RunKernel {
    KernelProfile *Sum = nullptr;
    bool IsSelected = false;
    Level Code = Level::Ptx;
    std::vector<uint64_t> BlockSizes;
    /// Launches tend to repeat, so equal counts are summed by multiplying.
    std::vector<uint64_t> LastCounts;
    uint64_t LastInstructions = 0;
    uint64_t Repeats = 0;

    /// Adds LastCounts to the sum, Repeats times.
    void addRepeats();
  };

  KernelProfile &addKernel(const std::string &Symbol,
                           const profile::Listing *Unit,
                           const profile::Kernel *Listed);
  KernelProfile *countedBefore(const profile::Listing &Stub);
  [[nodiscard]] bool selects(profile::KernelId Kernel, uint64_t Number,
                             profile::RangeId Range) const;
  /// All that a launch adds to.
  std::array<LaunchTotals *, 4> totalsOf(profile::KernelId Kernel,
                                         profile::RangeId Range);
  void noteShape(KernelProfile &K, const profile::Launch &L,
                 uint64_t Instructions);
  void count(RunKernel &K, const profile::LaunchRecord &Record);
  void numberRows();
  void addNeverLaunched();
  void findLauncher(KernelProfile &K);

  Selection Selected;
  bool KeepLaunches;
  std::optional<Level> Code;
  /// The selected launches with counts, by Level.
  std::array<uint64_t, 2> CountedIn = {};
  Profile Result;
  MeasurementSums Measured{Result};
  RangeSums InRanges;
  /// A foreign kernel is known by its name, any other by its listing.
  std::map<std::pair<const profile::Kernel *, std::string>, KernelProfile *>
      Known;
  std::map<std::pair<const profile::Listing *, std::string>,
           std::shared_ptr<const profile::SourceFile>>
      Launchers;

  std::vector<const profile::Listing *> RunUnits;
  std::vector<RunKernel> RunKernels;
  /// The run that the current one repeats, if it does.
  std::optional<size_t> Repeated;
  size_t FirstLaunchOfRun = 0;
  uint64_t RowsBefore = 0;
};

} // namespace cf::report
