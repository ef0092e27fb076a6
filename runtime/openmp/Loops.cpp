// Shares out the iterations of loops. clang numbers them itself, so every step
// is 1, and its upper bounds are inclusive.

#include "runtime/openmp/Team.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <sched.h>
#include <utility>

namespace cf::openmp {
namespace {

/// As clang numbers them. An `ordered` loop adds 32.
enum Schedule : uint8_t {
  StaticChunks = 33,
  Static = 34,
  Dynamic = 35,
  Guided = 36,
  Runtime = 37,
  SimdChunks = 45,
  Ordered = 32,
  FirstOrdered = 65,
  TeamChunks = 91,
  Teams = 92,
};

/// Without the bits for `monotonic` and `nonmonotonic`.
int scheduleOf(int32_t Word) { return Word & 0xffff; }

template <class T, class Step>
void takeStaticShare(int Kind, int32_t &HasLast, T &Lower, T &Upper,
                     Step &Stride, Step Chunk) {
  HasLast = false;
  if (Upper < Lower)
    return;
  const bool OfTeams = Kind == Teams || Kind == TeamChunks;
  const uint64_t Own = OfTeams ? omp_get_team_num() : omp_get_thread_num();
  const uint64_t All = OfTeams ? omp_get_num_teams() : omp_get_num_threads();
  const uint64_t Trips = uint64_t(Upper) - uint64_t(Lower) + 1;
  uint64_t First = 0;
  uint64_t Count = 0;
  if (Kind == StaticChunks || Kind == SimdChunks || Kind == TeamChunks) {
    Count = std::min<uint64_t>(std::max<Step>(Chunk, 1), Trips);
    First = std::min(Own * Count, Trips);
    Stride = Step(std::min(All * Count, Trips));
    HasLast = (Trips - 1) / Count % All == Own;
  } else {
    Count = Trips / All + (Own < Trips % All);
    First = Own * (Trips / All) + std::min(Own, Trips % All);
    Stride = Step(Trips);
    HasLast = Count != 0 && First + Count == Trips;
  }
  Lower = T(Lower + First);
  Upper = T(Lower + (First == Trips ? 0 : Count) - 1);
}

/// A loop whose chunks this thread asks for one by one.
struct DealtLoop {
  DealtLoop *Outer;
  int Level;
  bool IsOrdered;
  uint64_t Origin, Trips;
  /// libgomp deals the first chunk at the start, and clang asks for it later.
  bool IsFresh, HasChunk;
  GompIndex From, To;
};
thread_local constinit DealtLoop *Dealt = nullptr;

void startDealing(int Kind, uint64_t Origin, uint64_t Trips, int64_t Chunk) {
  auto &L = *static_cast<DealtLoop *>(allocate(sizeof(DealtLoop)));
  L = {Dealt,
       omp_get_level(),
       Kind >= FirstOrdered,
       Origin,
       Trips,
       true,
       false,
       0,
       0};
  Dealt = &L;
  if (L.IsOrdered)
    Kind -= Ordered;
  if (Kind == Runtime) {
    L.HasChunk = (L.IsOrdered ? GOMP_loop_ull_ordered_runtime_start
                              : GOMP_loop_ull_runtime_start)(true, 0, Trips, 1,
                                                             &L.From, &L.To);
    return;
  }
  GompLoopStart *Start = L.IsOrdered ? GOMP_loop_ull_ordered_static_start
                                     : GOMP_loop_ull_static_start;
  if (Kind == Dynamic)
    Start = L.IsOrdered ? GOMP_loop_ull_ordered_dynamic_start
                        : GOMP_loop_ull_dynamic_start;
  else if (Kind == Guided)
    Start = L.IsOrdered ? GOMP_loop_ull_ordered_guided_start
                        : GOMP_loop_ull_guided_start;
  // To libgomp, no chunk size means one even share for each thread.
  const bool HasSize =
      Kind == Dynamic || Kind == Guided || Kind == StaticChunks;
  L.HasChunk = Start(true, 0, Trips, 1,
                     HasSize ? std::max<int64_t>(Chunk, 1) : 0, &L.From, &L.To);
}

void stopDealing() {
  GOMP_loop_end_nowait();
  std::free(std::exchange(Dealt, Dealt->Outer));
}

template <class T, class Step>
bool dealChunk(int32_t *HasLast, T &Lower, T &Upper, Step *Stride) {
  DealtLoop &L = *Dealt;
  // The functions for `runtime` serve whichever schedule the loop has.
  if (!std::exchange(L.IsFresh, false))
    L.HasChunk = (L.IsOrdered ? GOMP_loop_ull_ordered_runtime_next
                              : GOMP_loop_ull_runtime_next)(&L.From, &L.To);
  if (!L.HasChunk) {
    stopDealing();
    return false;
  }
  Lower = T(L.Origin + L.From);
  Upper = T(L.Origin + L.To - 1);
  if (HasLast)
    *HasLast = L.To == L.Trips;
  if (Stride)
    *Stride = 1;
  return true;
}

/// One level of a nest with `ordered(n)`, whose iterations wait for each other.
struct Dimension {
  int64_t Lower, Trips, Step;
};

struct OrderedNest {
  OrderedNest *Outer;
  int32_t Depth;
  const Dimension *Dimensions;
  /// The team's, with a bit for each iteration.
  std::atomic<uint8_t> *Done;

  /// -1 for an iteration that does not exist.
  int64_t numberOf(const int64_t *Indices) const {
    int64_t Number = 0;
    for (int32_t Level = 0; Level < Depth; ++Level) {
      if (Indices[Level] < 0 || Indices[Level] >= Dimensions[Level].Trips)
        return -1;
      Number = Number * Dimensions[Level].Trips + Indices[Level];
    }
    return Number;
  }
};
thread_local constinit OrderedNest *Nest = nullptr;

} // namespace

void abandonLoop() {
  if (Dealt && Dealt->Level == omp_get_level())
    stopDealing();
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
extern "C" {

#define CF_LOOP_CALLS(Suffix, T, Step)                                         \
  void __kmpc_for_static_init_##Suffix(Place, ThreadId, int32_t Kind,          \
                                       int32_t *HasLast, T *Lower, T *Upper,   \
                                       Step *Stride, Step, Step Chunk) {       \
    takeStaticShare(scheduleOf(Kind), *HasLast, *Lower, *Upper, *Stride,       \
                    Chunk);                                                    \
  }                                                                            \
  void __kmpc_dispatch_init_##Suffix(Place, ThreadId, int32_t Kind, T Lower,   \
                                     T Upper, Step, Step Chunk) {              \
    startDealing(scheduleOf(Kind), Lower,                                      \
                 Upper < Lower ? 0 : uint64_t(Upper) - uint64_t(Lower) + 1,    \
                 Chunk);                                                       \
  }                                                                            \
  int32_t __kmpc_dispatch_next_##Suffix(Place, ThreadId, int32_t *HasLast,     \
                                        T *Lower, T *Upper, Step *Stride) {    \
    return dealChunk(HasLast, *Lower, *Upper, Stride);                         \
  }                                                                            \
  void __kmpc_dispatch_fini_##Suffix(Place, ThreadId) {}

CF_LOOP_CALLS(4, int32_t, int32_t)
CF_LOOP_CALLS(4u, uint32_t, int32_t)
CF_LOOP_CALLS(8, int64_t, int64_t)
CF_LOOP_CALLS(8u, uint64_t, int64_t)

void __kmpc_for_static_fini(Place, ThreadId) {}
void __kmpc_dispatch_deinit(Place, ThreadId) {}
void __kmpc_ordered(Place, ThreadId) { GOMP_ordered_start(); }
void __kmpc_end_ordered(Place, ThreadId) { GOMP_ordered_end(); }

void __kmpc_doacross_init(Place, ThreadId, int32_t Depth,
                          const Dimension *Dimensions) {
  size_t Iterations = 1;
  for (int32_t Level = 0; Level < Depth; ++Level)
    Iterations *= std::max<int64_t>(Dimensions[Level].Trips, 0);
  auto *Own = static_cast<OrderedNest *>(
      allocate(sizeof(OrderedNest) + Depth * sizeof(Dimension)));
  auto *Kept = reinterpret_cast<Dimension *>(Own + 1);
  std::copy_n(Dimensions, Depth, Kept);
  *Own = {Nest, Depth, Kept, shareWithTeam<std::atomic<uint8_t>>([&] {
            return static_cast<std::atomic<uint8_t> *>(
                allocate(Iterations / 8 + 1));
          })};
  Nest = Own;
}

void __kmpc_doacross_wait(Place, ThreadId, const int64_t *Indices) {
  const int64_t Number = Nest->numberOf(Indices);
  while (Number >= 0 && (Nest->Done[Number / 8] >> Number % 8 & 1) == 0)
    sched_yield();
}

void __kmpc_doacross_post(Place, ThreadId, const int64_t *Indices) {
  if (const int64_t Number = Nest->numberOf(Indices); Number >= 0)
    Nest->Done[Number / 8] |= 1 << Number % 8;
}

void __kmpc_doacross_fini(Place, ThreadId) {
  GOMP_barrier();
  if (omp_get_thread_num() == 0)
    std::free(Nest->Done);
  std::free(std::exchange(Nest, Nest->Outer));
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)

} // namespace cf::openmp
