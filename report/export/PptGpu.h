// The parts of an export for PPT-GPU. memory_traces/ has a file for each CTA:
//
//   LDG 0x7f0000000000 0x7f0000000004
//   =====
//   STG 0x7f0000200000 0x7f0000200004
//
// ptx_traces/ is like a run's own, but has the space that each generic access
// really used, and spellings that PPT-GPU's parser takes. That stops at others,
// and takes some that merely contain `ld`, `st` or `red` for memory accesses.

#pragma once

#include "isa/ptx/AccessSites.h"
#include "profile/format/TraceRenderer.h"
#include "report/export/ExportFolder.h"
#include "report/traces/TracedLaunches.h"

#include <functional>
#include <unordered_map>

namespace cf::report {

/// With its quotes.
std::string pythonString(std::string_view Text);

/// The opcode for an instruction that makes this access, found to be in Space.
std::string pptGpuAccess(const std::string &Opcode, ptx::Access What,
                         ptx::MemorySpace Space);

/// The opcode for an instruction with no AccessSite: its own, if PPT-GPU has
/// it.
std::string pptGpuOpcode(const std::string &Opcode);

/// What the instruction trace needs to know of a launch's requests.
struct PptGpuRequests {
  uint64_t Written = 0;
  bool HasGlobalTraffic = false;
  /// By SiteFigures::Instruction: the spaces of the middle warp's requests, as
  /// runs of equal ones.
  std::unordered_map<uint32_t,
                     std::vector<std::pair<ptx::MemorySpace, uint64_t>>>
      Spaces;
};

/// Writes Prefix_block_B.mem on all cores. Advance is told how many more
/// requests are done. Throws FileError and FormatError.
PptGpuRequests
writePptGpuRequests(const TracedLaunch &Traced, const std::string &Prefix,
                    const std::function<void(uint64_t)> &Advance);

/// Writes all warps of the CTA with the most records. Throws Error.
void writePptGpuMachineCode(const TracedLaunch &L, const std::string &Target,
                            Substitutions &Changes);

class PptGpuInstructions {
public:
  /// Follows the path in the file of addresses at Source. Throws FileError and
  /// FormatError.
  void write(const std::string &Source, const KernelProfile &K,
             const PptGpuRequests &Requests, const std::string &Target);

  [[nodiscard]] const Substitutions &substitutions() const { return Changes; }

private:
  /// A listing in which each copy is a load and a store.
  struct SplitListing {
    explicit SplitListing(profile::Listing Split) : Unit(std::move(Split)) {}
    const profile::Listing Unit;
    profile::TraceTemplates Templates{Unit};
  };

  std::map<const profile::Listing *, std::unique_ptr<SplitListing>> Units;
  Substitutions Changes;
};

} // namespace cf::report
