// Prints, at exit, the line that first made a NaN from operands that were none.
// It does not see the sums that atomics leave in memory.

#include <counterflow/probe.h>

using namespace cf::probe;

/// The id of its site.
__device__ unsigned long long First;

#ifdef __CUDA_ARCH__

/// A value of up to 8 bytes can have several elements.
__device__ bool hasNan(Shape Is, unsigned long long Bits) {
  const unsigned long long Sign = Is.Of == Type::F64   ? 0x8000000000000000
                                  : Is.Of == Type::F32 ? 0x8000000080000000
                                                       : 0x8000800080008000;
  // Added to a magnitude, this carries into the sign if that is past infinity.
  const unsigned long long Mantissa = Is.Of == Type::F64    ? 0x000fffffffffffff
                                      : Is.Of == Type::F32  ? 0x007fffff007fffff
                                      : Is.Of == Type::F16  ? 0x03ff03ff03ff03ff
                                      : Is.Of == Type::BF16 ? 0x007f007f007f007f
                                                            : 0;
  return (((Bits & ~Sign) + Mantissa) & Sign) != 0;
}

__device__ void check(Site Here) {
  using Bits = unsigned long long;
  if (!hasNan(Here.resultShape(), Here.result<Bits>()) || !Here.guard())
    return;
#pragma unroll
  for (unsigned Index = 0; Index < 3; ++Index)
    if (hasNan(Here.operandShape(Index), Here.operand<Bits>(Index)))
      return;
  atomicCAS(&First, 0, Here.id());
}
CF_HOOK(check, after(Float));

#else

void show() {
  if (First == 0) {
    printf("no NaN was made\n");
    return;
  }
  const SiteInfo &Cause = siteOf(First);
  printf("first NaN: %s:%u, by %s in %s\n", *Cause.File ? Cause.File : "?",
         Cause.Line, Cause.Opcode, Cause.Kernel);
}
CF_AT_EXIT(show);

#endif
