/* The header of the OpenMP library that the driver will link. */

#if defined(__CF_GOMP_HEADER)
/* It names a deallocator in this attribute, which clang may refuse. */
#define __malloc__(...)
#include __CF_GOMP_HEADER
#undef __malloc__
/* Tells the link that this object's locks have the sizes of libgomp's. */
#if !defined(__CUDA_ARCH__) && !defined(COUNTERFLOW_OMP_H)
#define COUNTERFLOW_OMP_H
__attribute__((weak, visibility("hidden"))) extern const char __cf_gomp_types;
const char __cf_gomp_types = 0;
#endif
#elif __has_include_next(<omp.h>)
#include_next <omp.h>
#elif defined(__CF_OPENMP_HEADER)
/* Debian lets only one LLVM at a time install OpenMP, and it is not ours. */
#include __CF_OPENMP_HEADER
#else
#error "clang has no OpenMP here; install it (on Debian, libomp-22-dev)"
#endif
