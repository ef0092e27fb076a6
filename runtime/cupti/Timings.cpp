// A record bears the number of the driver's call that launched it. The kernels
// of a graph share one, and are told apart by name, shape and order.

#include "runtime/cupti/Timings.h"

#include "runtime/core/SignalShield.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace cf::runtime::cupti {
namespace {

/// About 5,000 records.
constexpr size_t BufferBytes = size_t{1} << 20;

/// CUPTI's buffer callbacks take no argument of ours.
constinit Timings *Receiver = nullptr;

void giveBuffer(uint8_t **Buffer, size_t *Bytes, size_t *MostRecords) {
  *Buffer = static_cast<uint8_t *>(std::malloc(BufferBytes));
  *Bytes = *Buffer ? BufferBytes : 0;
  *MostRecords = 0;
}

profile::Dim3 dimOf(int32_t X, int32_t Y, int32_t Z) {
  return {static_cast<uint32_t>(X), static_cast<uint32_t>(Y),
          static_cast<uint32_t>(Z)};
}

bool isSameShape(const Extent &E, const profile::Dim3 &D) {
  return E == Extent{D.X, D.Y, D.Z};
}

} // namespace

Timings::Timings(const Library &Api, Session &Owner) : Api(Api), Owner(Owner) {
  Receiver = this;
  CF_CUPTI(Api, cuptiActivityRegisterCallbacks, giveBuffer,
           [](CUcontext, uint32_t, uint8_t *Buffer, size_t, size_t Bytes) {
             Receiver->takeBuffer(Buffer, Bytes);
             std::free(Buffer);
           });
  // The other kind of record would run one kernel at a time.
  CF_CUPTI(Api, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void Timings::beginCall(uint32_t Correlation, bool IsNumbered) {
  const profile::RangeId Range = IsNumbered ? 0 : Owner.currentRange();
  const std::scoped_lock Lock(Mutex);
  if (Range != 0)
    RangeOfCall[Correlation] = Range;
  if (IsNumbered)
    Calls.try_emplace(Correlation);
  else if (Owner.isProfiling() != Profiling.rbegin()->second)
    Profiling[Correlation] = Owner.isProfiling();
}

void Timings::endCall(const NumberedCall &Call) {
  const std::scoped_lock Lock(Mutex);
  if (Call.Launches.empty())
    Calls.erase(Call.Correlation);
  else
    Calls[Call.Correlation] = {true,
                               {Call.Launches.begin(), Call.Launches.end()}};
  if (Early.empty())
    return;
  const SignalShield Shield;
  for (const Record &R : std::exchange(Early, {}))
    place(R);
}

void Timings::takeBuffer(uint8_t *Buffer, size_t Bytes) {
  const SignalShield Shield;
  for (CUpti_Activity *Next = nullptr;
       Api.cuptiActivityGetNextRecord(Buffer, Bytes, &Next) == CUPTI_SUCCESS;) {
    if (Next->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      continue;
    // Later versions of the record only add fields.
    const auto &K = *reinterpret_cast<const CUpti_ActivityKernel9 *>(Next);
    const std::scoped_lock Lock(Mutex);
    place({K.correlationId,
           &Owner.foreignKernel(K.name ? K.name : "(unnamed)"),
           {.Grid = dimOf(K.gridX, K.gridY, K.gridZ),
            .Block = dimOf(K.blockX, K.blockY, K.blockZ),
            .DynamicSharedBytes = static_cast<uint32_t>(K.dynamicSharedMemory),
            .Device = K.deviceId,
            .Stream = K.streamId,
            .StartNs = K.start,
            .DurationNs = K.end - K.start},
           K.start != 0 && K.end >= K.start});
  }
  size_t Dropped = 0;
  Api.cuptiActivityGetNumDroppedRecords.ignoringFailure(nullptr, 0, &Dropped);
  if (Dropped != 0)
    Owner.logOnce(LogLevel::Warn,
                  "CUPTI dropped records, so some launches have no time");
  Owner.flush();
}

void Timings::place(Record R) {
  const KnownKernel *Kernel = R.Named;
  bool IsSelected = Kernel->MatchesFilter && !Owner.settings().Launches &&
                    std::prev(Profiling.upper_bound(R.Correlation))->second;
  if (const auto In = RangeOfCall.find(R.Correlation); In != RangeOfCall.end())
    R.Fields.Range = In->second;
  if (const auto Call = Calls.find(R.Correlation); Call != Calls.end()) {
    auto &[HasEnded, Launches] = Call->second;
    if (!HasEnded) {
      Early.push_back(R);
      return;
    }
    const auto Own = std::ranges::find_if(Launches, [&R](const auto &N) {
      return N.What.Kernel->Name == R.Named->Name &&
             isSameShape(N.What.Grid, R.Fields.Grid) &&
             isSameShape(N.What.Block, R.Fields.Block);
    });
    if (Own != Launches.end()) {
      Kernel = Own->What.Kernel;
      IsSelected = Own->IsSelected;
      R.Fields.Number = Own->What.Number;
      R.Fields.Range = Own->What.Range;
      Launches.erase(Own);
    }
    if (Launches.empty())
      Calls.erase(Call);
  }
  if (IsSelected && R.IsWhole)
    Owner.addTiming(*Kernel, R.Fields);
}

void Timings::afterWait() {
  // Writing may take a hundredth of the program's time.
  constexpr int RestFactor = 100;
  const auto Now = [] {
    return std::chrono::steady_clock::now().time_since_epoch();
  };
  const auto Start = Now();
  auto Due = NextWrite.load();
  if (Start < Due ||
      !NextWrite.compare_exchange_strong(Due, std::chrono::nanoseconds::max()))
    return;
  Api.cuptiActivityFlushAll.ignoringFailure(0);
  NextWrite = Start + ((Now() - Start) * RestFactor);
}

void Timings::flush() {
  Api.cuptiActivityFlushAll.ignoringFailure(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::scoped_lock Lock(Mutex);
  if (std::ranges::any_of(Calls, [](const auto &Call) {
        return std::ranges::any_of(Call.second.Launches,
                                   &NumberedCall::Numbered::IsSelected);
      }))
    Owner.logOnce(LogLevel::Warn, "CUPTI gave no record of some launches, so "
                                  "they have no time");
}

} // namespace cf::runtime::cupti
