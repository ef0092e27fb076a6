// A library that -I reaches.

#pragma once

template <typename T> __device__ void move(T *To, const T *From, int Index) {
  To[threadIdx.x] = From[Index];
}
