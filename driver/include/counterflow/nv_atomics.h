// nvcc's `__nv_atomic_*` builtins, as the PTX that it makes of them. Their
// order and scope are constants, so that inlining leaves one instruction.

#ifndef COUNTERFLOW_NV_ATOMICS_H
#define COUNTERFLOW_NV_ATOMICS_H

#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define __CF_INLINE __device__ __attribute__((always_inline)) inline

namespace __cf_atomics {

enum __op {
  __fence,
  __load,
  __store,
  __cas,
  __exch,
  __and,
  __or,
  __xor,
  __add,
  __min,
  __max
};
constexpr const char *__op_names[] = {
    "", "", "", ".cas", ".exch", ".and", ".or", ".xor", ".add", ".min", ".max"};

/// Bit 0 acquires, and bit 1 releases.
constexpr const char *__order_names[] = {".relaxed", ".acquire", ".release",
                                         ".acq_rel"};
constexpr const char *__scope_names[] = {".cta", ".cluster", ".gpu", ".sys"};

template <class __T> constexpr const char *__type_name(__op __what) {
  return __what < __add                        ? ".b"
         : __is_floating_point(__T)            ? ".f"
         : __what != __add && __is_signed(__T) ? ".s"
                                               : ".u";
}

template <int __Bytes> struct __word;
#define __CF_WORD(__bits, __W, __c)                                            \
  template <> struct __word<__bits / 8> {                                      \
    typedef __W __type;                                                        \
    template <class __T, __op __Op, int __Order, int __Scope>                  \
    static __CF_INLINE __W __run(const volatile void *__p, __W __a, __W __b) { \
      __W __r = 0;                                                             \
      if (__Op == __fence)                                                     \
        asm volatile("fence.sc%0;" ::"C"(__scope_names[__Scope]) : "memory");  \
      else if (__Op == __load)                                                 \
        __CF_ACCESS("ld", __bits, __c, "%0, [%1]");                            \
      else if (__Op == __store)                                                \
        __CF_ACCESS("st", __bits, __c, "[%1], %2");                            \
      else if (__Op == __cas)                                                  \
        __CF_ACCESS("atom", __bits, __c, "%0, [%1], %2, %3");                  \
      else                                                                     \
        __CF_ACCESS("atom", __bits, __c, "%0, [%1], %2");                      \
      return __r;                                                              \
    }                                                                          \
  };
#define __CF_ACCESS(__name, __bits, __c, __operands)                           \
  asm volatile(__name "%4%5%6%7%8 " __operands ";"                             \
               : "=" __c(__r)                                                  \
               : "l"(__p), __c(__a), __c(__b), "C"(__order_names[__Order]),    \
                 "C"(__scope_names[__Scope]), "C"(__op_names[__Op]),           \
                 "C"(__type_name<__T>(__Op)), "n"(__bits)                      \
               : "memory")
__CF_WORD(8, unsigned short, "h")
__CF_WORD(16, unsigned short, "h")
__CF_WORD(32, unsigned, "r")
__CF_WORD(64, unsigned long long, "l")
__CF_WORD(128, unsigned __int128, "q")
#undef __CF_ACCESS
#undef __CF_WORD

template <class __T> using __bits = typename __word<sizeof(__T)>::__type;
template <class __T> struct __unqualified {
  typedef __remove_cv(__T) __type;
};
template <class __T> using __plain = typename __unqualified<__T>::__type;

template <class __T> __CF_INLINE __bits<__T> __bits_of(const __T &__value) {
  __bits<__T> __w = 0;
  __builtin_memcpy(&__w, (const void *)__builtin_addressof(__value),
                   sizeof(__T));
  return __w;
}

template <class __T> __CF_INLINE void __put(__T *__to, __bits<__T> __w) {
  __builtin_memcpy((void *)__to, &__w, sizeof(__T));
}

template <class __T, __op __Op, int __Order, class __W>
__CF_INLINE __W __in_scope(int __scope, const volatile void *__p, __W __a,
                           __W __b) {
  typedef __word<sizeof(__T)> __by;
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)
    return __by::template __run<__T, __Op, __Order, 0>(__p, __a, __b);
#if __CUDA_ARCH__ >= 900
  if (__scope == __NV_THREAD_SCOPE_CLUSTER)
    return __by::template __run<__T, __Op, __Order, 1>(__p, __a, __b);
#endif
  if (__scope <= __NV_THREAD_SCOPE_DEVICE)
    return __by::template __run<__T, __Op, __Order, 2>(__p, __a, __b);
  return __by::template __run<__T, __Op, __Order, 3>(__p, __a, __b);
}

template <__op __Op, class __T>
__CF_INLINE __bits<__T> __access(__T *__p, int __order, int __scope,
                                 __bits<__T> __a = 0, __bits<__T> __b = 0) {
  if (__order == __NV_ATOMIC_SEQ_CST)
    __in_scope<int, __fence, 0>(__scope, nullptr, 0U, 0U);
  constexpr int __can = __Op == __load ? 1 : __Op == __store ? 2 : 3;
  if (__order == __NV_ATOMIC_RELAXED)
    return __in_scope<__T, __Op, 0>(__scope, __p, __a, __b);
  if (__order == __NV_ATOMIC_RELEASE)
    return __in_scope<__T, __Op, __can & 2>(__scope, __p, __a, __b);
  if (__order == __NV_ATOMIC_ACQ_REL)
    return __in_scope<__T, __Op, __can>(__scope, __p, __a, __b);
  return __in_scope<__T, __Op, __can & 1>(__scope, __p, __a, __b);
}

template <__op __Op, class __T>
__CF_INLINE __plain<__T> __fetch(__T *__p, __bits<__T> __a, int __order,
                                 int __scope) {
  __plain<__T> __old;
  __put(&__old, __access<__Op>(__p, __order, __scope, __a));
  return __old;
}

} // namespace __cf_atomics

#define __CF_ORDER int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM
#define __CF_VALUE __cf_atomics::__plain<__T>

__CF_INLINE void
__nv_atomic_thread_fence(int, int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  __cf_atomics::__in_scope<int, __cf_atomics::__fence, 0>(__scope, nullptr, 0U,
                                                          0U);
}

#define __CF_UPDATE(__name, __Op, __sign)                                      \
  template <class __T>                                                         \
  __CF_INLINE __CF_VALUE __nv_atomic_fetch_##__name(__T *__p, __CF_VALUE __v,  \
                                                    __CF_ORDER) {              \
    return __cf_atomics::__fetch<__cf_atomics::__Op>(                          \
        __p, __cf_atomics::__bits_of<__CF_VALUE>(__sign __v), __order,         \
        __scope);                                                              \
  }                                                                            \
  template <class __T>                                                         \
  __CF_INLINE void __nv_atomic_##__name(__T *__p, __CF_VALUE __v,              \
                                        __CF_ORDER) {                          \
    __nv_atomic_fetch_##__name(__p, __v, __order, __scope);                    \
  }
__CF_UPDATE(add, __add, +)
__CF_UPDATE(sub, __add, -)
__CF_UPDATE(and, __and, +)
__CF_UPDATE(or, __or, +)
__CF_UPDATE(xor, __xor, +)
__CF_UPDATE(min, __min, +)
__CF_UPDATE(max, __max, +)
#undef __CF_UPDATE

template <class __T>
__CF_INLINE void __nv_atomic_load(__T *__p, __CF_VALUE *__to, __CF_ORDER) {
  using namespace __cf_atomics;
  __put(__to, __access<__load>(__p, __order, __scope));
}

template <class __T>
__CF_INLINE __CF_VALUE __nv_atomic_load_n(__T *__p, __CF_ORDER) {
  return __cf_atomics::__fetch<__cf_atomics::__load>(__p, 0, __order, __scope);
}

template <class __T>
__CF_INLINE void __nv_atomic_store(__T *__p, const __CF_VALUE *__v,
                                   __CF_ORDER) {
  using namespace __cf_atomics;
  __access<__store>(__p, __order, __scope, __bits_of(*__v));
}

template <class __T>
__CF_INLINE void __nv_atomic_store_n(__T *__p, __CF_VALUE __v, __CF_ORDER) {
  __nv_atomic_store(__p, &__v, __order, __scope);
}

template <class __T>
__CF_INLINE void __nv_atomic_exchange(__T *__p, const __CF_VALUE *__v,
                                      __CF_VALUE *__old, __CF_ORDER) {
  using namespace __cf_atomics;
  __put(__old, __access<__exch>(__p, __order, __scope, __bits_of(*__v)));
}

template <class __T>
__CF_INLINE __CF_VALUE __nv_atomic_exchange_n(__T *__p, __CF_VALUE __v,
                                              __CF_ORDER) {
  __nv_atomic_exchange(__p, &__v, &__v, __order, __scope);
  return __v;
}

/// As under nvcc, the order for success holds for failure too.
template <class __T>
__CF_INLINE bool
__nv_atomic_compare_exchange(__T *__p, __CF_VALUE *__expected,
                             const __CF_VALUE *__v, bool, int __order, int,
                             int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  using namespace __cf_atomics;
  const __bits<__T> __wanted = __bits_of(*__expected);
  const __bits<__T> __old =
      __access<__cas>(__p, __order, __scope, __wanted, __bits_of(*__v));
  if (__old != __wanted)
    __put(__expected, __old);
  return __old == __wanted;
}

template <class __T>
__CF_INLINE bool
__nv_atomic_compare_exchange_n(__T *__p, __CF_VALUE *__expected, __CF_VALUE __v,
                               bool __weak, int __order, int __failure,
                               int __scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange(__p, __expected, &__v, __weak, __order,
                                      __failure, __scope);
}

#undef __CF_VALUE
#undef __CF_ORDER
#undef __CF_INLINE

#endif
