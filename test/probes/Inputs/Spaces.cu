// Sums the bytes that are loaded from each space.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(SharedBytes);
CF_COUNTER(GlobalBytes);

#ifdef __CUDA_ARCH__

__device__ void load(Site Here) {
  if (Here.space() == Shared)
    Here.add(SharedBytes, Here.width());
  else if (Here.space() == Global)
    Here.add(GlobalBytes, Here.width());
}
CF_HOOK(load, before(Load).kernels("neighbours"));

#endif
