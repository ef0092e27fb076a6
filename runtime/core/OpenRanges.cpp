#include "runtime/core/OpenRanges.h"

#include <algorithm>
#include <array>
#include <sys/prctl.h>

namespace cf::runtime {

/// PyTorch's backward pass launches from threads of its own, while the thread
/// that asked for it waits. So such a helper is also in the ranges of the first
/// thread that has any.
static constexpr uint64_t HelperBit = uint64_t{1} << 63;

/// Ranges of all threads need not nest, and each that ends gives all later ones
/// new records.
static constexpr size_t MostShared = 8;

uint64_t OpenRanges::callingThread() {
  static constinit thread_local uint64_t Number = 0;
  if (Number == 0) {
    std::array<char, 16> Name{};
    prctl(PR_GET_NAME, Name.data());
    Number = ++LastThread;
    if (std::string_view(Name.data()).starts_with("pt_autograd"))
      Number |= HelperBit;
  }
  return Number;
}

uint64_t OpenRanges::open(const std::string *Domain, std::string_view Name,
                          bool IsOfThread) {
  const std::scoped_lock Lock(Mutex);
  Open.insert({{IsOfThread ? callingThread() : 0, ++LastId},
               {Domain, std::string(Name)}});
  if (IsOfThread)
    Stacks[{callingThread(), Domain}].push_back(LastId);
  return LastId;
}

void OpenRanges::close(const std::string *Domain, std::optional<uint64_t> Id) {
  const std::scoped_lock Lock(Mutex);
  if (Id) {
    Open.erase({0, *Id});
    return;
  }
  const auto Stack = Stacks.find({callingThread(), Domain});
  if (Stack == Stacks.end())
    return;
  Open.erase({Stack->first.first, Stack->second.back()});
  Stack->second.pop_back();
  if (Stack->second.empty())
    Stacks.erase(Stack);
}

profile::RangeId OpenRanges::innermost(
    FunctionRef<profile::RangeId, const profile::NvtxRange &> Record,
    bool &IsCut) {
  const std::scoped_lock Lock(Mutex);
  std::array<uint64_t, 3> Owners = {0, callingThread(), 0};
  if (const auto First = Open.lower_bound({1, 0});
      Owners[1] & HelperBit && First != Open.end() &&
      !(First->first.first & HelperBit))
    Owners[2] = First->first.first;
  profile::RangeId Parent = 0;
  uint64_t LeastId = 0;
  size_t Shared = 0;
  for (size_t Depth = 0;; ++Depth) {
    auto Oldest = Open.end();
    for (const uint64_t Owner : Owners)
      if (const auto Next = Open.lower_bound({Owner, LeastId});
          Next != Open.end() && Next->first.first == Owner &&
          (Oldest == Open.end() || Next->first.second < Oldest->first.second)) {
        if (Depth == profile::NvtxRange::MostDepth ||
            (Owner == 0 && Shared == MostShared))
          IsCut = true;
        else
          Oldest = Next;
      }
    if (Oldest == Open.end())
      break;
    Shared += Oldest->first.first == 0;
    LeastId = Oldest->first.second + 1;
    Range &R = Oldest->second;
    uint64_t &Id = R.Records[Parent];
    if (Id == 0)
      Id = Record({Parent, R.Domain ? *R.Domain : "", R.Name});
    Parent = Id;
  }
  return Parent;
}

void OpenRanges::forgetRecords() {
  for (auto &[Key, R] : Open)
    R.Records.clear();
}

} // namespace cf::runtime
