// The calls that a kernel's functions make to each other.

#pragma once

#include "report/model/Profile.h"

namespace cf::report {

struct CallSite {
  /// Indices into KernelProfile::functions(). A call through a pointer, or to a
  /// function such as vprintf, has no callee here.
  size_t Caller = 0;
  std::optional<size_t> Callee;
  /// An index into the blocks of the caller.
  size_t Block = 0;
  uint32_t Position = 0;
  uint64_t Count = 0;
  bool IsIndirect = false;
};

std::vector<CallSite> findCalls(const std::vector<CountedFunction> &Functions);

} // namespace cf::report
