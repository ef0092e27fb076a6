// nvcc's __nv_atomic builtins.

#include "Check.h"

struct Cells {
  int Sum, Least, Swapped, Failures;
  unsigned Greatest;
  unsigned long long Bits;
  double Real;
  short Half;
  char Byte;
};

__global__ void update(Cells *C) {
  constexpr int Device = __NV_THREAD_SCOPE_DEVICE;
  const int Lane = threadIdx.x;
  __nv_atomic_add(&C->Sum, 3, __NV_ATOMIC_RELAXED, Device);
  __nv_atomic_fetch_sub(&C->Sum, 1, __NV_ATOMIC_SEQ_CST, Device);
  __nv_atomic_min(&C->Least, Lane - 5, __NV_ATOMIC_ACQUIRE, Device);
  __nv_atomic_max(&C->Greatest, unsigned(Lane - 5), __NV_ATOMIC_RELEASE,
                  Device);
  __nv_atomic_or(&C->Bits, 1ULL << 2 * Lane, __NV_ATOMIC_ACQ_REL);
  __nv_atomic_sub(&C->Real, 0.5, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
  int Expected = 0;
  if (!__nv_atomic_compare_exchange_n(&C->Swapped, &Expected, 7, false,
                                      __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_ACQUIRE,
                                      Device))
    __nv_atomic_add(&C->Failures, Expected, __NV_ATOMIC_RELAXED, Device);
  __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, Device);
  __syncthreads();
  if (Lane != 0)
    return;
  __nv_atomic_store_n(&C->Byte, char(100), __NV_ATOMIC_RELEASE, Device);
  C->Half = __nv_atomic_load_n(&C->Byte, __NV_ATOMIC_ACQUIRE, Device) +
            __nv_atomic_exchange_n(&C->Swapped, 9, __NV_ATOMIC_RELAXED, Device);
}

int main() {
  Cells *C;
  CHECK(cudaMallocManaged(&C, sizeof(Cells)));
  *C = {};
  update<<<1, 32>>>(C);
  CHECK(cudaDeviceSynchronize());
  return !(C->Sum == 64 && C->Least == -5 && C->Greatest == ~0U &&
           C->Bits == 0x5555555555555555 && C->Real == -16 && C->Swapped == 9 &&
           C->Failures == 31 * 7 && C->Byte == 100 && C->Half == 107);
}
