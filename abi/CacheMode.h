// How a unit was assembled, as far as its watching twins must follow.

#pragma once

namespace cf::abi {

/// Followed by UnitRecord::Id. A global byte, which exists if ptxas was told to
/// keep loads out of the L1 cache. Programs rely on that to see the stores of
/// other CTAs.
inline constexpr const char *BypassesL1Prefix = "__cf_bypasses_l1_";

} // namespace cf::abi
