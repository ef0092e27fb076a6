// Kernels for sm_90a that are edited, but never run.

template <unsigned Constant>
__device__ __forceinline__ void choose(unsigned &Value, unsigned Way) {
  asm volatile("{ ways: .branchtargets A, B; brx.idx %1, ways;"
               "A: xor.b32 %0, %0, %2; bra C;"
               "B: mul.lo.u32 %0, %0, %2; C: }"
               : "+r"(Value)
               : "r"(Way), "n"(Constant));
}

extern "C" __global__ void tables(unsigned *Out) {
  unsigned Value = Out[threadIdx.x];
  choose<0x111>(Value, Value % 2);
  choose<0x222>(Value, Value / 2 % 2);
  Out[threadIdx.x] = Value;
}

extern "C" __global__ void __launch_bounds__(384, 1) roles(unsigned *Out) {
  unsigned Value = Out[threadIdx.x];
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40; xor.b32 %0, %0, 0x111;"
                 : "+r"(Value));
    Out[threadIdx.x] = Value;
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232; xor.b32 %0, %0, 0x222;"
                 : "+r"(Value));
    Out[2 * threadIdx.x] = Value;
  }
}

/// Takes A from registers.
extern "C" __global__ void product(float4 *Out, const uint4 *In,
                                   unsigned long long B) {
  const uint4 A = In[threadIdx.x];
  float4 D = Out[threadIdx.x];
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1, 1;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(D.x), "+f"(D.y), "+f"(D.z), "+f"(D.w)
      : "r"(A.x), "r"(A.y), "r"(A.z), "r"(A.w), "l"(B));
  Out[threadIdx.x] = D;
}
