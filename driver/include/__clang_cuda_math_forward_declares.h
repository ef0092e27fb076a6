// clang's header of this name, with nvcc's pow on nvcc's lines.

#ifdef __CF_NVCC_DEFAULTS
#include "counterflow/integer_powers.h"
#include_next <__clang_cuda_math_forward_declares.h>
#undef pow
#else
#include_next <__clang_cuda_math_forward_declares.h>
#endif
