// Task groups, and the reductions over their tasks. Each thread reduces into a
// copy of its own, and the end of the group adds those up.

#include "runtime/openmp/Team.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace cf::openmp {

/// As clang describes a variable of `task_reduction`.
struct Reduced {
  void *Shared, *Original;
  size_t Bytes;
  void (*Initialize)(void *Copy, void *Original);
  void (*Destroy)(void *Copy);
  void (*Combine)(void *Into, void *Copy);
  int32_t Flags;
};

struct TaskGroup {
  TaskGroup *Outer;
  std::span<Reduced> Variables;
  size_t Threads;
  /// For each variable, each thread's copy; null until the thread needs it.
  void **Copies;

  [[nodiscard]] std::span<void *> copiesOf(const Reduced &Variable) const {
    return {Copies + (&Variable - Variables.data()) * Threads, Threads};
  }
};

thread_local constinit TaskGroup *CurrentGroup = nullptr;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __kmpc_taskgroup(Place, ThreadId) {
  auto *Group = static_cast<TaskGroup *>(allocate(sizeof(TaskGroup)));
  Group->Outer = std::exchange(CurrentGroup, Group);
  GOMP_taskgroup_start();
}

void __kmpc_end_taskgroup(Place, ThreadId) {
  GOMP_taskgroup_end();
  TaskGroup *Group = std::exchange(CurrentGroup, CurrentGroup->Outer);
  for (const Reduced &Variable : Group->Variables)
    for (void *Copy : Group->copiesOf(Variable))
      if (Copy) {
        Variable.Combine(Variable.Shared, Copy);
        if (Variable.Destroy)
          Variable.Destroy(Copy);
        std::free(Copy);
      }
  std::free(Group->Variables.data());
  std::free(static_cast<void *>(Group->Copies));
  std::free(Group);
}

TaskGroup *__kmpc_taskred_init(ThreadId, int32_t Count,
                               const Reduced *Variables) {
  TaskGroup &Group = *CurrentGroup;
  Group.Variables = {static_cast<Reduced *>(allocate(Count * sizeof(Reduced))),
                     size_t(Count)};
  std::copy_n(Variables, Count, Group.Variables.data());
  Group.Threads = omp_get_num_threads();
  Group.Copies =
      static_cast<void **>(allocate(Count * Group.Threads * sizeof(void *)));
  return &Group;
}

/// Address is the variable's, or that of the copy of the task's parent.
void *__kmpc_task_reduction_get_th_data(ThreadId, TaskGroup *Named,
                                        void *Address) {
  for (TaskGroup *Group = Named ? Named : CurrentGroup; Group;
       Group = Group->Outer)
    for (const Reduced &Variable : Group->Variables) {
      const std::span<void *> Copies = Group->copiesOf(Variable);
      if (Address != Variable.Shared && Address != Variable.Original &&
          std::ranges::none_of(Copies, [&](void *&Copy) {
            return __atomic_load_n(&Copy, __ATOMIC_RELAXED) == Address;
          }))
        continue;
      void *&Own = Copies[omp_get_thread_num()];
      if (!Own) {
        __atomic_store_n(&Own, allocate(Variable.Bytes), __ATOMIC_RELAXED);
        if (Variable.Initialize)
          Variable.Initialize(Own, Variable.Original ? Variable.Original
                                                     : Variable.Shared);
      }
      return Own;
    }
  return Address;
}

/// With `reduction(task, ...)`, each thread's tasks are a group that reduces
/// into that thread's variable.
TaskGroup *__kmpc_taskred_modifier_init(Place Where, ThreadId Thread, int32_t,
                                        int32_t Count,
                                        const Reduced *Variables) {
  __kmpc_taskgroup(Where, Thread);
  return __kmpc_taskred_init(Thread, Count, Variables);
}
void __kmpc_task_reduction_modifier_fini(Place Where, ThreadId Thread,
                                         int32_t) {
  __kmpc_end_taskgroup(Where, Thread);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace cf::openmp
