// Tasks. clang fills in a task that we allocate, and libgomp gets its address.

#include "runtime/openmp/Team.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace cf::openmp {
namespace {

struct Task;
using TaskBody = int32_t (*)(ThreadId, Task *);

/// As clang lays it out. The task's private variables follow.
struct Task {
  void *Shared;
  TaskBody Body;
  int32_t Part;
  TaskBody Destroy;
  int32_t Priority;
};

enum TaskFlag : uint8_t { IsFinal = 2, HasDestructors = 8, HasPriority = 32 };
enum GompFlag : uint8_t { GompFinal = 2, GompDepends = 8, GompPriority = 16 };

/// Stands before each task, whose shared variables stand behind it.
struct alignas(64) TaskHeader {
  size_t Bytes, SharedAt;
  int32_t Flags;
  TaskGroup *Group;
  /// An untied task runs in parts, each of which submits the task again.
  bool HasStarted, HasMore;
};

TaskHeader &headerOf(Task *T) { return reinterpret_cast<TaskHeader *>(T)[-1]; }

Task *placeTask(TaskHeader *Header) {
  auto *T = reinterpret_cast<Task *>(Header + 1);
  T->Shared = reinterpret_cast<char *>(Header) + Header->SharedAt;
  return T;
}

void finishTask(Task *T) {
  while (std::exchange(headerOf(T).HasMore, false))
    T->Body(0, T);
  if (headerOf(T).Flags & HasDestructors)
    T->Destroy(0, T);
  std::free(&headerOf(T));
}

void runTask(void *Address) {
  Task *T = *static_cast<Task **>(Address);
  headerOf(T).HasStarted = headerOf(T).HasMore = true;
  TaskGroup *Interrupted = std::exchange(CurrentGroup, headerOf(T).Group);
  finishTask(T);
  CurrentGroup = Interrupted;
}

struct Dependence {
  void *Address;
  size_t Bytes;
  uint8_t Kind;
};
enum DependenceKind : uint8_t { OnlyReads = 1, AllMemory = 0x80 };

/// libgomp's list has its length, the number of writers, those, and then the
/// readers. Whatever does more than read is ordered as a writer.
void submit(GompBody Run, Task *T, bool MayDefer, const Dependence *Needs,
            size_t Count) {
  const int32_t Asked = T ? headerOf(T).Flags : 0;
  unsigned Flags = (Asked & IsFinal ? GompFinal : 0) |
                   (Asked & HasPriority ? GompPriority : 0);
  void **List = nullptr;
  if (std::any_of(Needs, Needs + Count,
                  [](const Dependence &D) { return D.Kind & AllMemory; })) {
    GOMP_taskwait();
    MayDefer = false;
  } else if (Count != 0) {
    Flags |= GompDepends;
    List = static_cast<void **>(allocate((Count + 2) * sizeof(void *)));
    size_t Writers = 0;
    size_t Readers = 0;
    for (const Dependence *D = Needs; D != Needs + Count; ++D)
      List[2 + (D->Kind == OnlyReads ? Count - ++Readers : Writers++)] =
          D->Address;
    List[0] = reinterpret_cast<void *>(Count);
    List[1] = reinterpret_cast<void *>(Writers);
  }
  GOMP_task(Run, static_cast<void *>(&T), nullptr, sizeof(void *),
            alignof(void *), MayDefer, Flags, List,
            Asked & HasPriority ? T->Priority : 0, nullptr);
  std::free(static_cast<void *>(List));
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

Task *__kmpc_omp_task_alloc(Place, ThreadId, int32_t Flags, size_t Bytes,
                            size_t SharedBytes, TaskBody Body) {
  const size_t SharedAt = sizeof(TaskHeader) + (Bytes + 15) / 16 * 16;
  auto *Header = static_cast<TaskHeader *>(allocate(SharedAt + SharedBytes));
  *Header = {SharedAt + SharedBytes, SharedAt, Flags,
             CurrentGroup,           false,    false};
  Task *T = placeTask(Header);
  T->Body = Body;
  return T;
}
/// With no device to offload to, `target nowait` is a task like any other.
[[gnu::alias("__kmpc_omp_task_alloc")]] decltype(__kmpc_omp_task_alloc)
    __kmpc_omp_target_task_alloc;

int32_t __kmpc_omp_task(Place, ThreadId, Task *T) {
  if (headerOf(T).HasStarted)
    headerOf(T).HasMore = true;
  else
    submit(runTask, T, /*MayDefer=*/true, nullptr, 0);
  return 0;
}

int32_t __kmpc_omp_task_with_deps(Place, ThreadId, Task *T, int32_t Count,
                                  const Dependence *Needs) {
  submit(runTask, T, /*MayDefer=*/true, Needs, Count);
  return 0;
}

void __kmpc_omp_taskwait_deps_51(Place, ThreadId, int32_t Count,
                                 const Dependence *Needs) {
  submit([](void *) {}, nullptr, /*MayDefer=*/false, Needs, Count);
}
[[gnu::alias(
    "__kmpc_omp_taskwait_deps_51")]] decltype(__kmpc_omp_taskwait_deps_51)
    __kmpc_omp_wait_deps;

/// The caller runs the body itself, between these two.
void __kmpc_omp_task_begin_if0(Place, ThreadId, Task *T) {
  headerOf(T).HasStarted = true;
}
void __kmpc_omp_task_complete_if0(Place, ThreadId, Task *T) { finishTask(T); }

int32_t __kmpc_omp_taskwait(Place, ThreadId) {
  GOMP_taskwait();
  return 0;
}

int32_t __kmpc_omp_taskyield(Place, ThreadId, int32_t) {
  GOMP_taskyield();
  return 0;
}

/// `affinity` is a hint.
int32_t __kmpc_omp_reg_task_with_affinity() { return 0; }

/// Lower and Upper lie in Pattern, of which each chunk gets a copy. Amount is
/// the size of a chunk if Clause is 1, and their number if it is 2. clang puts
/// the task group around this call.
void __kmpc_taskloop_5(Place, ThreadId, Task *Pattern, int32_t MayDefer,
                       const uint64_t *Lower, const uint64_t *Upper, int64_t,
                       int32_t, int32_t Clause, uint64_t Amount,
                       int32_t IsStrict,
                       void (*CopyPrivate)(Task *, Task *, int32_t IsLast)) {
  const TaskHeader &Model = headerOf(Pattern);
  const uint64_t Trips =
      int64_t(*Upper) < int64_t(*Lower) ? 0 : *Upper - *Lower + 1;
  Amount = Clause == 0 ? omp_get_num_threads() : std::max<uint64_t>(Amount, 1);
  const bool IsExact = Clause == 1 && IsStrict;
  const uint64_t Chunks =
      std::max<uint64_t>(Clause == 1 ? Trips / Amount : Amount, 1);
  for (uint64_t Done = 0, Chunk = 0; Done < Trips; ++Chunk) {
    const uint64_t Size = IsExact ? std::min(Amount, Trips - Done)
                                  : Trips / Chunks + (Chunk < Trips % Chunks);
    Task *Copy = placeTask(static_cast<TaskHeader *>(
        std::memcpy(allocate(Model.Bytes), &Model, Model.Bytes)));
    const auto InCopy = [&](const uint64_t *Bound) -> uint64_t & {
      return reinterpret_cast<uint64_t *>(
          Copy)[Bound - reinterpret_cast<uint64_t *>(Pattern)];
    };
    InCopy(Lower) = *Lower + Done;
    Done += Size;
    InCopy(Upper) = *Lower + Done - 1;
    if (CopyPrivate)
      CopyPrivate(Copy, Pattern, Done == Trips);
    submit(runTask, Copy, MayDefer, nullptr, 0);
  }
  finishTask(Pattern);
}

void __kmpc_taskloop(Place Where, ThreadId Thread, Task *Pattern,
                     int32_t MayDefer, const uint64_t *Lower,
                     const uint64_t *Upper, int64_t Step, int32_t NoGroup,
                     int32_t Clause, uint64_t Amount,
                     void (*CopyPrivate)(Task *, Task *, int32_t)) {
  __kmpc_taskloop_5(Where, Thread, Pattern, MayDefer, Lower, Upper, Step,
                    NoGroup, Clause, Amount, false, CopyPrivate);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace cf::openmp
