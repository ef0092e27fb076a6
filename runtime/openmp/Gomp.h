// The functions of libgomp that gcc's own code calls. No header declares them.

#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using GompBody = void (*)(void *);
using GompIndex = unsigned long long;

int omp_get_thread_num();
int omp_get_num_threads();
int omp_get_level();
int omp_get_team_num();
int omp_get_num_teams();

void GOMP_parallel(GompBody, void *Data, unsigned Threads, unsigned Binding);
void GOMP_parallel_start(GompBody, void *Data, unsigned Threads);
void GOMP_parallel_end();
void GOMP_barrier();
bool GOMP_barrier_cancel();
bool GOMP_cancel(int Construct, bool DoCancel);
bool GOMP_cancellation_point(int Construct);
void GOMP_critical_start();
void GOMP_critical_end();
void GOMP_critical_name_start(void *Lock);
void GOMP_critical_name_end(void *Lock);
bool GOMP_single_start();
void *GOMP_single_copy_start();
void GOMP_single_copy_end(void *Data);
void GOMP_ordered_start();
void GOMP_ordered_end();

using GompLoopStart = bool(bool Up, GompIndex Begin, GompIndex End,
                           GompIndex Step, GompIndex Chunk, GompIndex *From,
                           GompIndex *To);
using GompRuntimeLoopStart = bool(bool Up, GompIndex Begin, GompIndex End,
                                  GompIndex Step, GompIndex *From,
                                  GompIndex *To);
using GompLoopNext = bool(GompIndex *From, GompIndex *To);
GompLoopStart GOMP_loop_ull_static_start, GOMP_loop_ull_dynamic_start,
    GOMP_loop_ull_guided_start, GOMP_loop_ull_ordered_static_start,
    GOMP_loop_ull_ordered_dynamic_start, GOMP_loop_ull_ordered_guided_start;
GompRuntimeLoopStart GOMP_loop_ull_runtime_start,
    GOMP_loop_ull_ordered_runtime_start;
GompLoopNext GOMP_loop_ull_runtime_next, GOMP_loop_ull_ordered_runtime_next;
void GOMP_loop_end_nowait();

void GOMP_task(GompBody, void *Data, void (*Copy)(void *, void *), long Size,
               long Alignment, bool MayDefer, unsigned Flags, void **Depend,
               int Priority, void *Detach);
void GOMP_taskwait();
void GOMP_taskyield();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();

// Since gcc 9. Weak, so that a program without `teams` links with an older one.
[[gnu::weak]] void GOMP_teams_reg(GompBody, void *Data, unsigned Teams,
                                  unsigned ThreadLimit, unsigned Flags);
}
// NOLINTEND(readability-identifier-naming)
