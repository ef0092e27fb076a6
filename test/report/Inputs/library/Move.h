// A library that -I reaches.

#pragma once

template <typename T> __device__ void move(T *To, const T *From, int Index) {
  To[threadIdx.x] = From[Index];
}

template <typename T>
__device__ __noinline__ T fetch(const T *From, int Index) {
  return From[Index];
}

template <typename T>
__device__ __noinline__ void moveByCalls(T *To, const T *From, int Index) {
  To[threadIdx.x] = fetch(From, Index);
}
