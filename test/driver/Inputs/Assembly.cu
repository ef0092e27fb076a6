// nvcc's dialect of `asm`. Each value shows that one spelling kept its meaning.

#include "Check.h"

#define READ(Register, To)                                                     \
  asm volatile("mov.u32 %0, %" #Register ";" : "=r"(To))
#define BOTH(A, B) "r"(A) "r"(B)

constexpr char Minimum[] = "min";
const char Maximum[] = "max";

template <bool Up> struct Rounding {
  static constexpr char Mode[] = {'.', 'r', Up ? 'p' : 'm', 'i', 0};
};

template <bool Up> __device__ int rounded(float X) {
  int Result;
  asm("cvt%1.s32.f32 %0, %2;" : "=r"(Result) : "C"(Rounding<Up>::Mode), "f"(X));
  return Result;
}

/// Its bytes are not its value.
struct Offset {
  int Stored;
  __device__ operator int() const { return Stored + 100; }
};

template <int Value> struct Constant {
  constexpr __device__ operator int() const { return Value; }
};

struct Lane {
  __device__ unsigned number() const {
    unsigned Number;
    asm(R"({
      .reg .u32 %own;
      mov.u32 %own, %laneid; // 100%
      mov.u32 %0, %own;
    })"
        : "=r"(Number));
    return Number;
  }
};

__device__ void setThroughConst(const int &To) {
  asm("mov.s32 %0, 9;" : "=r"(To));
}

__global__ void dialect(int *Out, int A, int B) {
  if (threadIdx.x != 37)
    return;
  READ(laneid, Out[0]);
  asm("mov.u32 %0, %%tid.x; mad.lo.u32 %0, %0, 2, %1;"
      : "=&r"(Out[1])
      : "r"(Lane().number()));
  asm("sub.s32 %0, %1, %2;" : "=r"(Out[2]) : BOTH(A, B));
  asm("%2.s32 %0, %4, %5; %3.s32 %1, %4, %5;"
      : "=r"(Out[3]) "=r"(Out[4])
      : "C"(Minimum) "C"(Maximum), BOTH(A, B));
  Out[5] = rounded<true>(2.5F) * 10 + rounded<false>(2.5F);
  asm("add.s32 %0, %1, %2;"
      : "=r"(Out[6])
      : "r"(Offset{A}), "n"(Constant<7>()));
  Out[7] = [=](auto Step) {
    int Sum = A;
    asm("%1.s32 %0, %0, %2;" : "+r"((unsigned)Sum) : "C"(Maximum), "r"(Step));
    return Sum;
  }(70);
  setThroughConst(Out[8]);
}

int main() {
  const int Expected[] = {5, 79, 5, 3, 8, 32, 115, 70, 9};
  int *Out;
  CHECK(cudaMallocManaged(&Out, sizeof Expected));
  dialect<<<1, 64>>>(Out, 8, 3);
  CHECK(cudaDeviceSynchronize());
  int Wrong = 0;
  for (int At = 0; At < 9; ++At)
    if (Out[At] != Expected[At])
      Wrong = printf("value %d is %d\n", At, Out[At]);
#ifdef __x86_64__
  // The host's own dialect stays as it is.
  long Wide = -1;
  asm("movl $1, %k0" : "=a"(Wide));
  Wrong += Wide != 1;
#endif
  return Wrong != 0;
}
