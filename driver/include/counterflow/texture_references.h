// The texture references that CUDA 12 removed, over texture objects. The
// front-end plugin looks in this namespace for names that the program has not
// declared.
//
// On the device a reference is the number of an object: the plugin makes it a
// variable that holds one. Binding creates the object and writes it there.

#ifndef COUNTERFLOW_TEXTURE_REFERENCES_H
#define COUNTERFLOW_TEXTURE_REFERENCES_H

namespace __cf_removed {

/// Its settings are read when it is bound.
struct textureReference {
  int normalized = 0;
  cudaTextureFilterMode filterMode = cudaFilterModePoint;
  cudaTextureAddressMode addressMode[3] = {
      cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp};
  cudaChannelFormatDesc channelDesc = {};
  int sRGB = 0;

  cudaTextureReadMode __read_mode = cudaReadModeElementType;
  mutable cudaTextureObject_t __object = 0;
};

template <class __T, int __Shape = cudaTextureType1D,
          cudaTextureReadMode __Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
  __host__
  texture(int __normalized = 0,
          cudaTextureFilterMode __filter = cudaFilterModePoint,
          cudaTextureAddressMode __address = cudaAddressModeClamp,
          cudaChannelFormatDesc __format = cudaCreateChannelDesc<__T>()) {
    normalized = __normalized;
    filterMode = __filter;
    addressMode[0] = addressMode[1] = addressMode[2] = __address;
    channelDesc = __format;
    __read_mode = __Mode;
  }
};

/// The old calls take a reference and a format by pointer or by reference.
template <class __T> struct __cf_either {
  __cf_either(const __T &__value) : __to(&__value) {}
  __cf_either(const __T *__pointer) : __to(__pointer) {}
  const __T *operator->() const { return __to; }
  const __T *__to;
};
typedef __cf_either<textureReference> __cf_texture;
typedef __cf_either<cudaChannelFormatDesc> __cf_format;

inline cudaError_t cudaUnbindTexture(__cf_texture __t) {
  if (!__t->__object)
    return cudaSuccess;
  // Kernels that were launched before go on reading it.
  cudaDeviceSynchronize();
  cudaTextureObject_t __old = __t->__object;
  __t->__object = 0;
  return cudaDestroyTextureObject(__old);
}

inline cudaError_t __cf_bind(__cf_texture __t, const cudaResourceDesc &__what) {
  cudaTextureDesc __how = {};
  for (int __axis = 0; __axis < 3; ++__axis)
    __how.addressMode[__axis] = __t->addressMode[__axis];
  __how.readMode = __t->__read_mode;
  __how.sRGB = __t->sRGB;
  // A fetch from linear memory ignores these two.
  if (__what.resType != cudaResourceTypeLinear) {
    __how.filterMode = __t->filterMode;
    __how.normalizedCoords = __t->normalized;
  }
  cudaUnbindTexture(__t);
  if (cudaError_t __error =
          cudaCreateTextureObject(&__t->__object, &__what, &__how, nullptr))
    return __error;
  return cudaMemcpyToSymbol(static_cast<const void *>(__t.__to), &__t->__object,
                            sizeof(cudaTextureObject_t));
}

/// With no size, or too large a one, as much is bound as a texture can span.
inline cudaError_t cudaBindTexture(size_t *__offset, __cf_texture __t,
                                   const void *__data, __cf_format __format,
                                   size_t __size = UINT_MAX) {
  int __device = 0, __alignment = 1, __texels = 0;
  cudaGetDevice(&__device);
  cudaDeviceGetAttribute(&__alignment, cudaDevAttrTextureAlignment, __device);
  cudaDeviceGetAttribute(&__texels, cudaDevAttrMaxTexture1DLinearWidth,
                         __device);
  size_t __before =
      __offset ? reinterpret_cast<size_t>(__data) % __alignment : 0;
  if (__offset)
    *__offset = __before;
  size_t __most = size_t(__texels) *
                  ((__format->x + __format->y + __format->z + __format->w) / 8);
  cudaResourceDesc __what = {};
  __what.resType = cudaResourceTypeLinear;
  __what.res.linear.devPtr = (char *)__data - __before;
  __what.res.linear.desc = *__format.__to;
  __what.res.linear.sizeInBytes =
      __size + __before < __most ? __size + __before : __most;
  return __cf_bind(__t, __what);
}

inline cudaError_t cudaBindTexture(size_t *__offset, __cf_texture __t,
                                   const void *__data,
                                   size_t __size = UINT_MAX) {
  return cudaBindTexture(__offset, __t, __data, __t->channelDesc, __size);
}

inline cudaError_t cudaBindTexture2D(size_t *__offset, __cf_texture __t,
                                     const void *__data, __cf_format __format,
                                     size_t __width, size_t __height,
                                     size_t __pitch) {
  if (__offset)
    *__offset = 0;
  cudaResourceDesc __what = {};
  __what.resType = cudaResourceTypePitch2D;
  __what.res.pitch2D = {const_cast<void *>(__data), *__format.__to, __width,
                        __height, __pitch};
  return __cf_bind(__t, __what);
}

inline cudaError_t cudaBindTexture2D(size_t *__offset, __cf_texture __t,
                                     const void *__data, size_t __width,
                                     size_t __height, size_t __pitch) {
  return cudaBindTexture2D(__offset, __t, __data, __t->channelDesc, __width,
                           __height, __pitch);
}

/// An array knows its own format.
inline cudaError_t cudaBindTextureToArray(__cf_texture __t,
                                          cudaArray_const_t __array,
                                          __cf_format = nullptr) {
  cudaResourceDesc __what = {};
  __what.resType = cudaResourceTypeArray;
  __what.res.array.array = const_cast<cudaArray_t>(__array);
  return __cf_bind(__t, __what);
}

/// What a fetch gives: the element, or as many floats as it has channels.
template <class __T, class = void> struct __cf_channels {
  static constexpr int __count = 1;
};
template <class __T> struct __cf_channels<__T, decltype(void(__T::x))> {
  static constexpr int __count = sizeof(__T) / sizeof(__T::x);
};
template <class __T, int __Floats> struct __cf_texel {
  typedef __T __type;
};
template <class __T> struct __cf_texel<__T, 1> {
  typedef float __type;
};
template <class __T> struct __cf_texel<__T, 2> {
  typedef float2 __type;
};
template <class __T> struct __cf_texel<__T, 4> {
  typedef float4 __type;
};

#define __CF_FETCH(__name)                                                     \
  template <class __T, int __Shape, cudaTextureReadMode __Mode, class... __At, \
            class __R = typename __cf_texel<                                   \
                __T, __Mode == cudaReadModeElementType                         \
                         ? 0                                                   \
                         : __cf_channels<__T>::__count>::__type>               \
  static inline __device__ __attribute__((always_inline)) __R __name(          \
      texture<__T, __Shape, __Mode> __t, __At... __at) {                       \
    cudaTextureObject_t __object;                                              \
    asm("mov.b64 %0, %1;" : "=l"(__object) : "l"(__t));                        \
    return ::__name<__R>(__object, __at...);                                   \
  }

__CF_FETCH(tex1Dfetch)
__CF_FETCH(tex1D)
__CF_FETCH(tex2D)
__CF_FETCH(tex3D)
__CF_FETCH(tex1DLayered)
__CF_FETCH(tex2DLayered)
__CF_FETCH(texCubemap)
__CF_FETCH(texCubemapLayered)
#undef __CF_FETCH

} // namespace __cf_removed

#endif
