// The intrinsics that nvcc also gives to host code: swaps of bytes, and the
// minima and maxima for dynamic programming.

#ifndef COUNTERFLOW_HOST_INTRINSICS_H
#define COUNTERFLOW_HOST_INTRINSICS_H

inline __host__ unsigned short __nv_bswap16(unsigned short __x) {
  return __builtin_bswap16(__x);
}
inline __host__ unsigned __nv_bswap32(unsigned __x) {
  return __builtin_bswap32(__x);
}
inline __host__ unsigned long long __nv_bswap64(unsigned long long __x) {
  return __builtin_bswap64(__x);
}

/// For each __T in a word: the greatest or least of __a + __b, __c and __d, and
/// with __relu at least zero. __high and __low learn whether that was the sum.
template <class __T, bool __Max>
inline __host__ unsigned
__cf_dpx(unsigned __a, unsigned __b, unsigned __c, unsigned __d, bool __relu,
         bool *__high = nullptr, bool *__low = nullptr) {
  unsigned __result = 0;
  for (unsigned __at = 0; __at < 32; __at += 8 * sizeof(__T)) {
    const __T __sum = __T((__a >> __at) + (__b >> __at));
    __T __best = __sum;
    for (int __n = 0; __n < 2; ++__n) {
      const __T __other = __T((__n ? __d : __c) >> __at);
      __best = (__Max ? __other > __best : __other < __best) ? __other : __best;
    }
    if (bool *__kept = __at ? __high : __low)
      *__kept = __best == __sum;
    if (!__relu || __best > 0)
      __result |= (unsigned(__best) & ~0U >> (32 - 8 * sizeof(__T))) << __at;
  }
  return __result;
}

#define __CF_THREE(__op, __max, __suffix, __W, __T, __relu)                    \
  inline __host__ __W __vi##__op##3_##__suffix(__W __a, __W __b, __W __c) {    \
    return __cf_dpx<__T, __max>(__a, 0, __b, __c, __relu);                     \
  }                                                                            \
  inline __host__ __W __viadd##__op##_##__suffix(__W __a, __W __b, __W __c) {  \
    return __cf_dpx<__T, __max>(__a, __b, __c, __c, __relu);                   \
  }
#define __CF_RELU(__op, __max, __suffix, __W, __T)                             \
  __CF_THREE(__op, __max, __suffix##_relu, __W, __T, true)                     \
  inline __host__ __W __vi##__op##_##__suffix##_relu(__W __a, __W __b) {       \
    return __cf_dpx<__T, __max>(__a, 0, __b, __b, true);                       \
  }
#define __CF_WHOLE(__op, __max, __suffix, __T)                                 \
  __CF_THREE(__op, __max, __suffix, __T, __T, false)                           \
  inline __host__ __T __vib##__op##_##__suffix(__T __a, __T __b,               \
                                               bool *__kept) {                 \
    return __cf_dpx<__T, __max>(__a, 0, __b, __b, false, nullptr, __kept);     \
  }
#define __CF_HALVES(__op, __max, __suffix, __T)                                \
  __CF_THREE(__op, __max, __suffix, unsigned, __T, false)                      \
  inline __host__ unsigned __vib##__op##_##__suffix(                           \
      unsigned __a, unsigned __b, bool *__high, bool *__low) {                 \
    return __cf_dpx<__T, __max>(__a, 0, __b, __b, false, __high, __low);       \
  }
// clang-format off
#define __CF_DPX(__op, __max)                                                  \
  __CF_WHOLE(__op, __max, s32, int)                                            \
  __CF_WHOLE(__op, __max, u32, unsigned)                                       \
  __CF_HALVES(__op, __max, s16x2, short)                                       \
  __CF_HALVES(__op, __max, u16x2, unsigned short)                              \
  __CF_RELU(__op, __max, s32, int, int)                                        \
  __CF_RELU(__op, __max, s16x2, unsigned, short)
// clang-format on
__CF_DPX(max, true)
__CF_DPX(min, false)
#undef __CF_DPX
#undef __CF_HALVES
#undef __CF_WHOLE
#undef __CF_RELU
#undef __CF_THREE

#endif
