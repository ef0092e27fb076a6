// A library to which every CUDA compiler is nvcc.

#pragma once

#ifdef __NVCC__
#define ON_DEVICE __device__
#endif
