// Parallel regions, and the ways in which their threads wait for each other.

#include "runtime/openmp/Team.h"

#include <algorithm>
#include <alloca.h>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace cf::openmp {

/// clang's lock for a `critical` without a name, if the program has one.
[[gnu::weak]] extern char UnnamedLock[] asm(".gomp_critical_user_.var");

namespace {

[[noreturn]] void fail(const char *Why) {
  std::fprintf(stderr, "counterflow: error: OpenMP: %s\n", Why);
  std::abort();
}

/// The clauses of this thread's next region. Zero leaves the choice to libgomp.
struct Clauses {
  unsigned Threads, Binding, Teams, ThreadLimit;
};
thread_local constinit Clauses Pushed{};

/// A region's body takes one word for each variable that it uses.
struct Region {
  void (*Body)();
  size_t Count;
  void **Words;
};

template <size_t> using Word = void *;

/// Words beyond those that the body takes do no harm.
template <size_t... Index>
void callBody(const Region &R, std::index_sequence<Index...>) {
  ThreadId Thread = omp_get_thread_num();
  void *Words[sizeof...(Index)] = {};
  std::copy_n(R.Words, R.Count, Words);
  using Body = void(ThreadId *, ThreadId *, Word<Index>...);
  reinterpret_cast<Body *>(R.Body)(&Thread, &Thread, Words[Index]...);
}

void runRegion(void *Data) {
  const Region &R = *static_cast<Region *>(Data);
  if (R.Count <= 32)
    callBody(R, std::make_index_sequence<32>());
  else if (R.Count <= 1024)
    callBody(R, std::make_index_sequence<1024>());
  else
    fail("a region uses more than 1024 variables; link with -lomp");
}

void readWords(const Region &R, va_list Words) {
  for (size_t At = 0; At < R.Count; ++At)
    R.Words[At] = va_arg(Words, void *);
}

/// clang numbers `parallel`, `for`, `sections` and `taskgroup` from 1.
int cancelledConstruct(int32_t Kind) { return 1 << (Kind - 1); }

int32_t leaveIf(bool IsCancelled, int32_t Kind) {
  if (IsCancelled && Kind == 2)
    abandonLoop();
  return IsCancelled;
}

/// gcc's code has one lock for all `critical`s without a name.
bool isUnnamed(const void *Lock) { return Lock == UnnamedLock; }

} // namespace

void *allocate(size_t Bytes, size_t Alignment) {
  void *Memory = nullptr;
  if (posix_memalign(&Memory, std::max<size_t>(Alignment, 64), Bytes) != 0)
    fail("out of memory");
  return std::memset(Memory, 0, Bytes);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

ThreadId __kmpc_global_thread_num(Place) { return 0; }

void __kmpc_push_num_threads(Place, ThreadId, int32_t Threads) {
  Pushed.Threads = Threads;
}

/// Both number `master`, `close` and `spread` from 2. clang's 5 is `primary`.
void __kmpc_push_proc_bind(Place, ThreadId, int32_t Binding) {
  Pushed.Binding = Binding > 4 ? 2 : Binding;
}

void __kmpc_push_num_teams(Place, ThreadId, int32_t Teams, int32_t Limit) {
  Pushed.Teams = Teams;
  Pushed.ThreadLimit = Limit;
}

void __kmpc_fork_call(Place, int32_t Count, void (*Body)(), ...) {
  Region R{Body, size_t(Count),
           static_cast<void **>(alloca(Count * sizeof(void *)))};
  va_list Words;
  va_start(Words, Body);
  readWords(R, Words);
  va_end(Words);
  const Clauses Asked = std::exchange(Pushed, {});
  GOMP_parallel(runRegion, &R, Asked.Threads, Asked.Binding);
}

void __kmpc_fork_teams(Place, int32_t Count, void (*Body)(), ...) {
  Region R{Body, size_t(Count),
           static_cast<void **>(alloca(Count * sizeof(void *)))};
  va_list Words;
  va_start(Words, Body);
  readWords(R, Words);
  va_end(Words);
  const Clauses Asked = std::exchange(Pushed, {});
  if (GOMP_teams_reg)
    GOMP_teams_reg(runRegion, &R, Asked.Teams, Asked.ThreadLimit, 0);
  else
    runRegion(&R);
}

/// The caller runs the body itself, between these two.
void __kmpc_serialized_parallel(Place, ThreadId) {
  Pushed = {};
  GOMP_parallel_start(nullptr, nullptr, 1);
}
void __kmpc_end_serialized_parallel(Place, ThreadId) { GOMP_parallel_end(); }

void __kmpc_barrier(Place, ThreadId) { GOMP_barrier(); }
void __kmpc_flush(Place) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

int32_t __kmpc_master(Place, ThreadId) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(Place, ThreadId) {}
int32_t __kmpc_masked(Place, ThreadId, int32_t Chosen) {
  return omp_get_thread_num() == Chosen;
}
void __kmpc_end_masked(Place, ThreadId) {}
int32_t __kmpc_single(Place, ThreadId) { return GOMP_single_start(); }
void __kmpc_end_single(Place, ThreadId) {}

void __kmpc_copyprivate(Place, ThreadId, size_t, void *Variables,
                        void (*Copy)(void *, void *), int32_t RanSingle) {
  void *Slot = nullptr;
  void **Source = shareWithTeam<void *>([&] { return &Slot; });
  if (RanSingle)
    *Source = Variables;
  GOMP_barrier();
  if (!RanSingle)
    Copy(Variables, *Source);
  GOMP_barrier();
}

void __kmpc_critical(Place, ThreadId, void *Lock) {
  isUnnamed(Lock) ? GOMP_critical_start() : GOMP_critical_name_start(Lock);
}
void __kmpc_critical_with_hint(Place Where, ThreadId Thread, void *Lock,
                               uint32_t) {
  __kmpc_critical(Where, Thread, Lock);
}
void __kmpc_end_critical(Place, ThreadId, void *Lock) {
  isUnnamed(Lock) ? GOMP_critical_end() : GOMP_critical_name_end(Lock);
}

/// 1 has each thread add its own part, which it does under the lock.
int32_t __kmpc_reduce_nowait(Place, ThreadId, int32_t, size_t, void *, void *,
                             void *Lock) {
  GOMP_critical_name_start(Lock);
  return 1;
}
[[gnu::alias(
    "__kmpc_reduce_nowait")]] decltype(__kmpc_reduce_nowait) __kmpc_reduce;
void __kmpc_end_reduce_nowait(Place, ThreadId, void *Lock) {
  GOMP_critical_name_end(Lock);
}
void __kmpc_end_reduce(Place, ThreadId, void *Lock) {
  GOMP_critical_name_end(Lock);
  GOMP_barrier_cancel();
}

int32_t __kmpc_cancel(Place, ThreadId, int32_t Kind) {
  return leaveIf(GOMP_cancel(cancelledConstruct(Kind), true), Kind);
}
int32_t __kmpc_cancellationpoint(Place, ThreadId, int32_t Kind) {
  return leaveIf(GOMP_cancellation_point(cancelledConstruct(Kind)), Kind);
}
int32_t __kmpc_cancel_barrier(Place, ThreadId) { return GOMP_barrier_cancel(); }

/// Every allocator of the `allocate` clause gives ordinary memory.
void *__kmpc_alloc(ThreadId, size_t Bytes, void *) { return allocate(Bytes); }
void *__kmpc_aligned_alloc(ThreadId, size_t Alignment, size_t Bytes, void *) {
  return allocate(Bytes, Alignment);
}
void __kmpc_free(ThreadId, void *Memory, void *) { std::free(Memory); }

/// The `error` directive. A severity of 1 only warns.
void __kmpc_error(Place, int32_t Severity, const char *Message) {
  std::fprintf(stderr, "OpenMP: error directive: %s\n", Message ? Message : "");
  if (Severity != 1)
    std::exit(EXIT_FAILURE);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace cf::openmp
