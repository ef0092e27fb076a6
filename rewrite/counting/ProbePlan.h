// Where in a routine a probe's hooks run.

#pragma once

#include "rewrite/counting/KernelCode.h"
#include "rewrite/counting/MachineProbe.h"
#include "rewrite/counting/ProbeSites.h"

#include <functional>

namespace cf::rewrite {

struct ProbeCall {
  const HookBody *Body = nullptr;
  probe::Where::Time When = probe::Where::Before;
  uint32_t Section = 0;
  uint32_t Line = 0;
  /// Its Values include those that are the same for all threads.
  MachineSite Site;
  /// The twin's counters, by the probe::abi::Word that adds to them.
  std::map<unsigned, uint32_t> Counters = {};
};

/// What a thread adds to a site's counter each time that it passes.
enum class ProbeAdditions : uint8_t { OfAnySize, Ones, OneAtMost, LikelyOne };

/// Adds the sites to the routine's function in the listing, and their counters
/// to its tallies. AddCounter takes the block of the site.
std::vector<ProbeCall>
planProbe(const MachineProbe &Probe, const KernelCode &Code, uint32_t Routine,
          profile::Listing &Unit,
          const std::function<uint32_t(const CodeBlock &, ProbeAdditions)>
              &AddCounter);

} // namespace cf::rewrite
