// A hook at each kernel's start and end.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Threads);

__device__ void count(Site Here) { Here.count(Threads); }
CF_HOOK(count, at(KernelStart | KernelEnd));
