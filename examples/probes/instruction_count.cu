// Prints the instructions that the threads of each launch ran: PTX in the
// compiler, and machine instructions under `counterflow run`.

#include <counterflow/probe.h>

using namespace cf::probe;

__device__ unsigned long long Instructions;

#ifdef __CUDA_ARCH__

__device__ void countBlock(Site Here) {
  const unsigned Lanes = __popc(Here.lanes());
  if (Here.isFirstLane())
    atomicAdd(&Instructions, 1ULL * Lanes * Here.instructions());
}
CF_HOOK(countBlock, at(Block));

#else

void reset(const Launch &) { Instructions = 0; }
CF_BEFORE_LAUNCH(reset);

void show(const Launch &L) {
  if (L.First == L.Last)
    printf("launch %llu ran %llu instructions: %s\n", L.Number, Instructions,
           L.Kernel);
  else if (L.Number == L.Last)
    printf("launches %llu to %llu ran %llu instructions, in a graph\n", L.First,
           L.Last, Instructions);
}
CF_AFTER_LAUNCH(show);

#endif
