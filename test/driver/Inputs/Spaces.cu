// nvcc's lenience about execution spaces, and about what device code may hold.

#include "Check.h"

#include <exception>
#include <initializer_list>
#include <type_traits>

#ifdef __CUDA_ARCH__
#define BOTH __host__ __device__
#define DEVICE_THERE __device__
#else
#define BOTH
#define DEVICE_THERE
#endif

// Declarations that differ.

struct Point {
  int X;
  __host__ __device__ void move(int By);
  __device__ static int lane();
  int doubled() const;
  __device__ Point() = default;
};
inline void Point::move(int By) { X += By; }
int Point::lane() { return threadIdx.x; }
__host__ __device__ int Point::doubled() const { return 2 * X; }

namespace split {
int zero() { return 0; }
__host__ __device__ int zero();
__host__ int one();
__device__ int one() { return zero() + 1; }

template <class T> __host__ __device__ T next(T X);
template <class T> T next(T X) { return X + 1; }
template <> char next(char X) { return X + 2; }
template long next<long>(long);
} // namespace split

template <class T> class Secret {
  template <class U> friend U reveal(Secret<U>);
  T Value = 3;
};
template <class U> __host__ __device__ U reveal(Secret<U> Of) {
  return Of.Value;
}

// What is written for clang may overload by space.
#ifdef __clang__
__host__ int sideNumber();
__device__ int sideNumber();
__host__ int sideNumber() { return 1; }
__device__ int sideNumber() { return 2; }
#else
__device__ int sideNumber() { return 2; }
#endif

template <class T> __global__ void fill(T *Out) { *Out = 1; }
template <> void fill(int *Out) { *Out = 40 + blockDim.x; }

// Spaces that depend on the side.

BOTH inline int twice(int X) { return 2 * X; }
BOTH int halved(int X) { return X / 2; }
BOTH int halved(float X) { return X / 2; }

template <class T> DEVICE_THERE void bump(T &X) {
#ifdef __CUDA_ARCH__
  atomicAdd(&X, 1);
#else
  ++X;
#endif
}

struct Shape {
  BOTH Shape() : Scale(3) {}
  BOTH virtual int sides() const { return 0; }
  int Scale;
};
struct Square : Shape {
  BOTH int sides() const override { return 4; }
};
BOTH inline int operator*(const Shape &Of, int By) {
  return Of.sides() * Of.Scale * By;
}

template <class T> __device__ auto sideOf(T X) {
#ifdef __CUDA_ARCH__
  return X;
#else
  throw rand() + std::uncaught_exceptions();
  return X;
#endif
}

static int hostLane() {
#ifdef __CUDA_ARCH__
  __syncthreads();
  return threadIdx.x;
#else
  return -1;
#endif
}

// Host functions that the device never calls, or calls in vain.

static int HostCalls = 0;
void countCall() { ++HostCalls; }
int report(int X) { return puts(getenv("HOME")) + X; }
struct Logger {
  Logger() {}
  ~Logger() { countCall(); }
};

struct Entry {
  Logger Log;
  int Value;
};

inline __device__ void neverUsed() { countCall(); }
template <class T> __global__ void neverInstantiated() { countCall(); }

__host__ __device__ int logged(int X) {
  Logger Log;
  countCall();
  return X + 5;
}

template <class T> struct Box {
  __host__ __device__ T open() {
    countCall();
    return 6;
  }
};
template struct Box<int>;

// With a lambda for its argument, the callee has no linkage.
template <class F> int dispatch(F) { return 7; }
template <class F> __host__ __device__ int viaHost(F Function) {
  return dispatch(Function);
}

constexpr int checked(int X) { return X < 0 ? throw std::bad_exception() : X; }

// Shared objects, whose constructors do not run.

struct Counter {
  Counter() { countCall(); }
  int Value;
};
struct Empty {
  Empty() {}
  int Value;
};
__shared__ Empty Everywhere;

template <class T> __device__ int sumInShared() {
  __shared__ T First, Rest[2];
  // clang-format off
  extern __shared__ int Last; [[maybe_unused]] extern __shared__ int Dynamic[];
  // clang-format on
  if (threadIdx.x == 0)
    First.Value = Rest[1].Value = Everywhere.Value = Last = 0;
  __syncthreads();
  for (int *Each : {&First.Value, &Rest[1].Value, &Everywhere.Value, &Last})
    atomicAdd(Each, 1);
  __syncthreads();
  int *const Buffers[] = {&First.Value, &Last};
  return *Buffers[threadIdx.x % 2] * 2 + Rest[1].Value + Everywhere.Value;
}

// Other things that nvcc takes.

__device__ int kindOf(uint3) { return 1; }
__device__ int kindOf(dim3) { return 2; }
template <class T> __device__ int widthOf(T Size) { return Size.x; }

template <class T> struct Base {
  __device__ T inherited(T X) { return X + 1; }
};
template <class T> struct Derived : Base<T> {
  __device__ T own(T X) { return inherited(X); }
};

template <class F> __global__ void apply(int *Out, F Function) {
  *Out = Function(*Out);
}

template <class T> __global__ void lenient(int *Out) {
  const int Sum = sumInShared<Counter>();
  bump(Out[0]);
  if (threadIdx.x != 2)
    return;
  Point P;
  P.X = 1;
  P.move(Point::lane());
  Out[1] = P.doubled() * reveal(Secret<T>()) * sideNumber();
  Out[2] = split::one() + split::next(10L) + split::next(char(20));
  int (*Halve)(float) = halved;
  Out[3] = twice(sideOf(Halve(8))) + Square() * 10;
  Out[4] = logged(Box<int>().open()) + checked(Out[4]);
  Entry Kept;
  Kept.Value = Sum;
  Out[5] = Kept.Value * sizeof(std::declval<T>()) / sizeof(report(0));
  auto Index = threadIdx;
  Index.x += 5;
  Out[6] = Index.x * 1000 + widthOf(blockDim) * 100;
  Out[6] += kindOf(blockIdx) * 10 + kindOf(gridDim);
#pragma unroll
  Out[7] = Derived<int>().own((int)(Out + 3) - int(Out)) + (Out > 0);
  struct Local {
    __device__ int Local::three() { return 3; }
  };
  void *Raw = Out;
  Raw += 9;
  Out[9] = ((char *)(Raw + 1 + Local().three()) - (char *)Out) * (Raw != false);
  switch (Sum) {
  case 0:
    int Skipped = 1;
    Out[7] = Skipped;
  default:
    break;
#pragma unroll
  }
}

int main() {
  const int Expected[] = {4, 36, 34, 128, 11, 16, 7412, 14, 86, 13};
  int *Out;
  CHECK(cudaMallocManaged(&Out, sizeof Expected));
  CHECK(cudaMemset(Out, 0, sizeof Expected));
  // These are the program's own.
  const dim3 gridDim(1), blockDim(4);
  lenient<int><<<gridDim, blockDim>>>(Out);
  fill<<<1, 3>>>(Out + 8);

  auto ForDevice = [] __device__(int X) { return twice(X); };
  auto Typed = [] __device__(int X) -> int { return X; };
  auto ForBoth = [] __host__ __device__(int X) { return X; };
  auto Plain = [](int X) { return X; };
#define ANSWERS(Trait)                                                         \
  (Trait(decltype(ForDevice)) * 1000 + Trait(decltype(Typed)) * 100 +          \
   Trait(decltype(ForBoth)) * 10 + Trait(decltype(Plain)))
  static_assert(ANSWERS(__nv_is_extended_device_lambda_closure_type) == 1100);
  static_assert(ANSWERS(__nv_is_extended_host_device_lambda_closure_type) ==
                10);
  static_assert(
      ANSWERS(__nv_is_extended_device_lambda_with_preserved_return_type) ==
      100);
  apply<<<1, 1>>>(Out + 8, ForDevice);
  CHECK(cudaDeviceSynchronize());

  int Wrong = __vimax3_s32(-1, 5, 2) != 5 ||
              __viaddmin_s16x2_relu(0x7fff0001, 0x10002, 0x50009) != 3;
  for (int At = 0; At < 10; ++At)
    if (Out[At] != Expected[At])
      Wrong = printf("value %d is %d\n", At, Out[At]);
  Entry Kept;
  int Number = Point().X + split::one() + hostLane();
  bump(Number);
  return Wrong || Number != 1 || Square() * 1 != 12 || logged(0) != 5 ||
         HostCalls != 2 || viaHost(ForDevice) != 7;
}
