// What the examples leave out.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Starts);
CF_COUNTER(Ends);
CF_COUNTER(Waits);
CF_COUNTER(Calls);
CF_COUNTER(Returns);
CF_COUNTER(Taken);
CF_COUNTER(Branches);
CF_COUNTER(SharedBytes);
CF_COUNTER(Quotients);

struct Numbered {
  unsigned Number, Padding[63];
};
CF_RECORD(Numbered);

#ifdef __CUDA_ARCH__

__device__ void start(Site Here) { Here.count(Starts); }
CF_HOOK(start, at(KernelStart));
__device__ void end(Site Here) { Here.count(Ends); }
CF_HOOK(end, at(KernelEnd));
__device__ void wait(Site Here) { Here.count(Waits); }
CF_HOOK(wait, after(Barrier).opcodes("BAR nvvm.barrier*"));
__device__ void call(Site Here) { Here.count(Calls); }
CF_HOOK(call, before(Call).lines("Work.cu:36"));
__device__ void back(Site Here) { Here.count(Returns); }
CF_HOOK(back, after(Call).lines("36"));

__device__ void branch(Site Here) {
  Here.count(Branches);
  Here.add(Taken, Here.guard());
}
CF_HOOK(branch, before(Branch).kernels("^wander"));

__device__ void shared(Site Here) {
  if (Here.guard())
    Here.add(SharedBytes, Here.width());
}
CF_HOOK(shared, before(Load).in(Shared).lines("Work.cu:25"));

/// It has a routine of its own in machine code, and an array on the stack.
__device__ void divide(Site Here) {
  volatile unsigned long long Values[4] = {1ULL << 40, 2ULL << 40, 3ULL << 40,
                                           4ULL << 40};
  Here.add(Quotients, Values[threadIdx.x % 4] / ((1ULL << 39) + blockIdx.y));
}
CF_HOOK(divide, before(Store).kernels("fill"));

/// Twice as much as the ring holds.
__device__ void flood(Site) {
#pragma unroll 1
  for (unsigned Round = 0; Round < 32; ++Round)
    send(Numbered{(blockIdx.x * blockDim.x + threadIdx.x) * 32 + Round, {}});
}
CF_HOOK(flood, at(KernelStart).kernels("fill"));

__device__ void never(Site) {}
CF_HOOK(never, before(Atomic));

#else

std::vector<unsigned char> Seen(1024 * 32);

void take(const Numbered &Record) { ++Seen.at(Record.Number); }
CF_ON_RECORD(Numbered, take);

void show() {
  unsigned Once = 0;
  for (const unsigned char Times : Seen)
    Once += Times == 1;
  printf("%u records came once\n", Once);
}
CF_AT_EXIT(show);

#endif
