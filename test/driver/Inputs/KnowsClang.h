// A library that has a way of its own for clang's CUDA.

#pragma once

#include "KnowsNvcc.h"

#if defined(__NVCC__)
#error "this way is for nvcc alone"
#elif defined(__clang__) && defined(__CUDA__)
#define CUTLASS_CLANG_CUDA 1
#endif
