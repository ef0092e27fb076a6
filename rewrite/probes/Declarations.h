// A probe's hooks and counters, and the sites that each hook selects.

#pragma once

#include "abi/Probe.h"
#include "isa/ptx/OpcodeTable.h"
#include "profile/model/Listing.h"
#include "rewrite/plan/ProbeImage.h"
#include "support/Pattern.h"

#include <array>
#include <bitset>
#include <optional>

namespace cf::rewrite {

using ProbeWords = std::bitset<probe::abi::WordsEnd>;

/// What is known of a site before it runs.
struct SiteFacts {
  probe::Class Is = probe::Other;
  std::string Opcode = {};
  uint32_t Position = 0;
  uint32_t Block = profile::ProbeSite::NoBlock;
  uint32_t Instructions = 0;
  /// One probe::Space, or 0.
  uint32_t Space = 0;
  uint32_t Width = 0;
  /// As probe::abi::SiteShapes.
  uint32_t Shapes = 0;
  /// Threads come to its end, and can do without it.
  bool HasEnd = false;
  bool IsReplaceable = false;

  /// Index 0 is the result. What is too wide for a hook is left out.
  void setShape(unsigned Index, probe::Type Of, uint64_t Bytes);
  void setAccess(const ptx::Transfer &Moved);
};

class ProbeHook {
public:
  /// Where has the bytes of its constant. Throws Error.
  ProbeHook(std::string Name, std::string_view Where);

  /// Throws Error if no site that it selects has one of those.
  void checkUses(const ProbeWords &Read, const ProbeWords &Written) const;
  [[nodiscard]] bool selectsKernel(const std::string &Symbol) const;
  [[nodiscard]] bool selects(const SiteFacts &Site,
                             const profile::Listing &Unit) const;

  std::string Name;
  probe::Where At;

private:
  [[nodiscard]] bool selectsLine(const profile::Listing &Unit,
                                 uint32_t Position) const;

  std::optional<Pattern> Kernels;
  std::string File;
  uint64_t FirstLine = 0;
  uint64_t LastLine = UINT64_MAX;
};

struct ProbeDeclarations {
  /// Takes each of the probe's variables. Start is empty or has Bytes bytes.
  /// Returns its offset in the state; nothing for a declaration. Throws Error.
  std::optional<uint64_t> addVariable(const std::string &Name, uint64_t Bytes,
                                      std::string_view Start);
  /// Once all are added. Throws Error if there is no hook.
  [[nodiscard]] profile::Probe describe(const std::string &Path) const;

  std::vector<ProbeHook> Hooks;
  /// By number.
  std::vector<std::string> Counters;
  ProbeImage Image;
};

/// Adds the site to a function of the listing, and returns the words that are
/// the same for all threads. Key tells the function from all others.
std::array<uint32_t, probe::abi::Guard> addSite(profile::Listing &Unit,
                                                uint32_t Function, uint64_t Key,
                                                uint32_t Hook,
                                                const SiteFacts &Site);

/// Gives one of its sites a counter, as a new tally. A site gets all of its
/// counters in a row.
profile::Tally &addSiteCounter(profile::Function &F, profile::ProbeSite &Site,
                               uint32_t Counter);

} // namespace cf::rewrite
