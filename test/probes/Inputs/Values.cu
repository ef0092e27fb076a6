// Sums what the reads of global memory have, and counts each launch's threads.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Bytes);
CF_COUNTER(Places);
CF_COUNTER(Lanes);
CF_COUNTER(Started);
/// Reports have a column of this name too.
CF_COUNTER(line);

__device__ unsigned Threads;

#ifdef __CUDA_ARCH__

__device__ void come(Site Here) {
  if (threadIdx.x == 3)
    Here.add(Lanes, __popc(Here.lanes()));
}
CF_HOOK(come, before(Load | Atomic).in(Global).kernels("pieces"));

__device__ void read(Site Here) {
  if (!Here.guard())
    return;
  Here.add(Bytes, Here.width());
  Here.add(Places, Here.address() % 4096);
  const auto V = Here.result<uint4>();
  Here.add(line, V.x + V.y + V.z + V.w);
  if (Here.width() == 16 || Here.is(Atomic))
    Here.setResult(uint4{2 * V.x, 2 * V.y, 2 * V.z, 2 * V.w});
}
CF_HOOK(read, after(Load | Atomic).in(Global).kernels("pieces"));

__device__ void start(Site Here) {
  atomicAdd(&Threads, 1);
  Here.count(Started);
}
CF_HOOK(start, at(KernelStart));

#else
#include "ValuesHost.h"
#endif
