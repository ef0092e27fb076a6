// Device functions that nvcc has built in, and clang lacks.

#ifndef COUNTERFLOW_INTRINSICS_H
#define COUNTERFLOW_INTRINSICS_H

// clang declares these two for the device, but does not define them.
static inline __device__ double nan(const char *) { return __builtin_nan(""); }
static inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

static inline __device__ float __tanhf(float __x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(__x));
  return __x;
}

// ptxas knows this as it knows malloc.
extern "C" __device__ void *__cuda_syscall_aligned_malloc(size_t, size_t);
static inline __device__ void *__nv_aligned_device_malloc(size_t __size,
                                                          size_t __alignment) {
  return __cuda_syscall_aligned_malloc(__size, __alignment);
}

// The toolkit's headers call these.
extern "C" {
#define __CF_SWAP(__bits, __T)                                                 \
  inline __device__ __T __nv_bswap##__bits##_impl(__T __x) {                   \
    return __builtin_bswap##__bits(__x);                                       \
  }
__CF_SWAP(16, unsigned short)
__CF_SWAP(32, unsigned)
__CF_SWAP(64, unsigned long long)
#undef __CF_SWAP

inline __device__ unsigned __nv_isGridConstant_impl(const void *__p) {
  unsigned __is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(__is)
      : "l"(__p));
  return __is;
}

// The virtual table of an abstract class refers to these.
#ifdef __CUDA_ARCH__
inline __device__ void __cxa_pure_virtual() { __trap(); }
inline __device__ void __cxa_deleted_virtual() { __trap(); }
#endif
}

// Arithmetic on pairs of floats, from sm_100 on.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define __CF_PAIR(__x) "l"(__builtin_bit_cast(unsigned long long, __x))
#define __CF_ON_PAIRS(__ptx, ...)                                              \
  unsigned long long __r;                                                      \
  asm(__ptx : "=l"(__r) : __VA_ARGS__);                                        \
  return __builtin_bit_cast(float2, __r);
#define __CF_PAIR_ARITHMETIC(__name, __mode)                                   \
  static inline __device__ float2 __fadd2_##__name(float2 __x, float2 __y) {   \
    __CF_ON_PAIRS("add" __mode ".f32x2 %0, %1, %2;", __CF_PAIR(__x),           \
                  __CF_PAIR(__y))                                              \
  }                                                                            \
  static inline __device__ float2 __fmul2_##__name(float2 __x, float2 __y) {   \
    __CF_ON_PAIRS("mul" __mode ".f32x2 %0, %1, %2;", __CF_PAIR(__x),           \
                  __CF_PAIR(__y))                                              \
  }                                                                            \
  static inline __device__ float2 __ffma2_##__name(float2 __x, float2 __y,     \
                                                   float2 __z) {               \
    __CF_ON_PAIRS("fma" __mode ".f32x2 %0, %1, %2, %3;", __CF_PAIR(__x),       \
                  __CF_PAIR(__y), __CF_PAIR(__z))                              \
  }
__CF_PAIR_ARITHMETIC(rn, ".rn")
__CF_PAIR_ARITHMETIC(rz, ".rz")
__CF_PAIR_ARITHMETIC(rd, ".rm")
__CF_PAIR_ARITHMETIC(ru, ".rp")
#undef __CF_PAIR_ARITHMETIC
#undef __CF_ON_PAIRS
#undef __CF_PAIR
#endif

// Exchanges of any value of 16 bytes, from sm_90 on.
#if __cplusplus >= 201103L
template <class __T>
using __cf_wide =
    typename __cf_only_if<sizeof(__T) == 16 &&
                          alignof(__T) >= 16>::template __type<__T>;

#define __CF_WIDE_ATOMIC(__operation, __operands)                              \
  unsigned long long __w[4];                                                   \
  __builtin_memcpy(__w, &__a, 16);                                             \
  __builtin_memcpy(__w + 2, &__b, 16);                                         \
  asm volatile("{ .reg .b128 a, b; mov.b128 a, {%0, %1}; "                     \
               "mov.b128 b, {%2, %3}; atom" __operation                        \
               ".b128 a, [%4], " __operands "; mov.b128 {%0, %1}, a; }"        \
               : "+l"(__w[0]), "+l"(__w[1])                                    \
               : "l"(__w[2]), "l"(__w[3]), "l"(__p)                            \
               : "memory");                                                    \
  __builtin_memcpy(&__a, __w, 16);                                             \
  return __a;

#define __CF_WIDE_ATOMICS(__suffix, __scope)                                   \
  template <class __T>                                                         \
  inline __device__ __cf_wide<__T> atomicCAS##__suffix(__T *__p, __T __a,      \
                                                       __T __b) {              \
    __CF_WIDE_ATOMIC(__scope ".cas", "a, b")                                   \
  }                                                                            \
  template <class __T>                                                         \
  inline __device__ __cf_wide<__T> atomicExch##__suffix(__T *__p, __T __a) {   \
    const __T &__b = __a;                                                      \
    __CF_WIDE_ATOMIC(__scope ".exch", "a")                                     \
  }

__CF_WIDE_ATOMICS(, "")
__CF_WIDE_ATOMICS(_block, ".cta")
__CF_WIDE_ATOMICS(_system, ".sys")
#undef __CF_WIDE_ATOMICS
#undef __CF_WIDE_ATOMIC
#endif

#endif
