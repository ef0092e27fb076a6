// Counts the stores to global memory that write what is there already. The
// counts are columns of `counterflow annotate` and `report --by line`.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Stores);
CF_COUNTER(Redundant);

template <typename T> __device__ bool holds(Site Here, T Value, int Index = 0) {
  return reinterpret_cast<volatile T *>(Here.address())[Index] == Value;
}

__device__ void check(Site Here) {
  if (!Here.guard() || Here.operandShape(0).Bytes == 0)
    return;
  const auto New = Here.operand<ulonglong2>(0);
  const unsigned Bytes = Here.width();
  const bool IsSame = Bytes == 1   ? holds<unsigned char>(Here, New.x)
                      : Bytes == 2 ? holds<unsigned short>(Here, New.x)
                      : Bytes == 4 ? holds<unsigned>(Here, New.x)
                      : Bytes == 8
                          ? holds(Here, New.x)
                          : holds(Here, New.x) && holds(Here, New.y, 1);
  Here.count(Stores);
  if (IsSame)
    Here.count(Redundant);
}
CF_HOOK(check, before(Store).in(Global));
