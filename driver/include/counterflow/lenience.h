// What the front-end plugin writes into sources on nvcc's lines, or answers.

#ifndef COUNTERFLOW_LENIENCE_H
#define COUNTERFLOW_LENIENCE_H

#define __CF_UNSEEN __attribute__((always_inline, nodebug)) inline

// It puts these around expressions that clang has refused. One place in a
// template may see other types too, which pass as they are.

template <class __T>
__host__ __device__ __CF_UNSEEN __T &&__cf_value_of(__T &&__x) {
  return static_cast<__T &&>(__x);
}
#define __CF_VALUE_OF(__name, __T)                                             \
  __device__ __CF_UNSEEN __T __cf_value_of(                                    \
      const __cuda_builtin_##__name##_t &__x) {                                \
    return __x.operator __T();                                                 \
  }
__CF_VALUE_OF(threadIdx, uint3)
__CF_VALUE_OF(blockIdx, uint3)
__CF_VALUE_OF(blockDim, dim3)
__CF_VALUE_OF(gridDim, dim3)
#undef __CF_VALUE_OF

template <class __T>
__host__ __device__ __CF_UNSEEN __T __cf_number_of(__T __x) {
  return __x;
}
template <class __T>
__host__ __device__ __CF_UNSEEN __UINTPTR_TYPE__ __cf_number_of(__T *__x) {
  return reinterpret_cast<__UINTPTR_TYPE__>(__x);
}

template <class __T>
__host__ __device__ __CF_UNSEEN __T &__cf_writable(const __T &__x) {
  return const_cast<__T &>(__x);
}
template <class __T> void __cf_writable(const __T &&) = delete;

/// Counts in bytes from a pointer to void, to which __P may be a reference.
template <class __P, class __Pointer> struct __cf_bytes {
  __P __at;
#define __CF_OPERATOR __host__ __device__ __CF_UNSEEN __Pointer operator
  __CF_OPERATOR + (__PTRDIFF_TYPE__ __n) const { return (char *)__at + __n; }
  __CF_OPERATOR - (__PTRDIFF_TYPE__ __n) const { return (char *)__at - __n; }
  __CF_OPERATOR += (__PTRDIFF_TYPE__ __n) { return __at = *this + __n; }
  __CF_OPERATOR -= (__PTRDIFF_TYPE__ __n) { return __at = *this - __n; }
#undef __CF_OPERATOR
};
template <class __P, class __Pointer = __decay(__P),
          bool = __is_void(__remove_pointer(__Pointer))>
struct __cf_stepper {
  typedef __P &&__type;
};
template <class __P, class __Pointer>
struct __cf_stepper<__P, __Pointer, true> {
  typedef __cf_bytes<__P, __Pointer> __type;
};
template <class __P> struct __cf_stepper_of : __cf_stepper<__P> {};
template <class __P>
__host__ __device__ __CF_UNSEEN typename __cf_stepper_of<__P>::__type
__cf_bytes_at(__P &&__p) {
  return {static_cast<__P &&>(__p)};
}

#undef __CF_UNSEEN

// It makes a query final if the answer is yes.
template <int __Question, class __T> struct __cf_lambda_query {};
template <int __Question, class __T> struct __cf_lambda_trait {
  static constexpr bool __value =
      __is_final(__cf_lambda_query<__Question, __T>);
};
#define __nv_is_extended_device_lambda_closure_type(...)                       \
  (::__cf_lambda_trait<0, __VA_ARGS__>::__value)
#define __nv_is_extended_host_device_lambda_closure_type(...)                  \
  (::__cf_lambda_trait<1, __VA_ARGS__>::__value)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...)         \
  (::__cf_lambda_trait<2, __VA_ARGS__>::__value)

#endif
