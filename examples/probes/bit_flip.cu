// Injects one fault: flips a bit of one floating-point result in one thread.
//
//   FLIP_LAUNCH=1 FLIP_THREAD=40 FLIP_RESULT=0 FLIP_BIT=30 ./app
//
// Threads and their results are numbered from 0, the threads along x.

#include <counterflow/probe.h>

using namespace cf::probe;

struct Target {
  long long Thread = -1, ResultsBefore = 0;
  unsigned Bit = 0;
};
__device__ Target Wanted;

#ifdef __CUDA_ARCH__

__device__ void flip(Site Here) {
  const bool IsInRow =
      (threadIdx.y | threadIdx.z | blockIdx.y | blockIdx.z) == 0;
  if (!IsInRow ||
      1LL * blockIdx.x * blockDim.x + threadIdx.x != Wanted.Thread ||
      !Here.guard() || Wanted.Bit >= 8 * Here.resultShape().Bytes ||
      Wanted.ResultsBefore-- != 0)
    return;
  Here.setResult(Here.result<unsigned long long>() ^ 1ULL << Wanted.Bit);
  printf("flipped bit %u of the %s at %s:%u\n", Wanted.Bit, Here.opcode(),
         Here.file(), Here.line());
}
CF_HOOK(flip, after(Float));

#else

#include <cstdlib>

long long setting(const char *Name, long long Default) {
  const char *Text = std::getenv(Name);
  return Text ? std::atoll(Text) : Default;
}

void aim(const Launch &L) {
  Wanted = {};
  if (static_cast<long long>(L.Number) == setting("FLIP_LAUNCH", 1))
    Wanted = {setting("FLIP_THREAD", 0), setting("FLIP_RESULT", 0),
              static_cast<unsigned>(setting("FLIP_BIT", 0) % 64)};
}
CF_BEFORE_LAUNCH(aim);

#endif
