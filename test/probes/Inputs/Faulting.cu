#include <counterflow/probe.h>

__device__ int *Nowhere;

__device__ void stray(cf::probe::Site) { *Nowhere = 1; }
CF_HOOK(stray, cf::probe::at(cf::probe::KernelStart));
