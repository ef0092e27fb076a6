// Turns blend's loads into ones, and drops fill's store.

#include <counterflow/probe.h>

using namespace cf::probe;

__device__ void one(Site Here) { Here.setResult(1.0F); }
CF_HOOK(one, instead(Load).in(Global).kernels("blend"));

__device__ void drop(Site Here) {
  if (Here.guard() && blockIdx.x == 0 && threadIdx.x == 3)
    printf("%s %.2f %5d%%\n", Here.kernel(), Here.operand<float>(0), -7);
}
CF_HOOK(drop, instead(Store).kernels("fill"));
