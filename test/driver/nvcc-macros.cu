// On nvcc's lines a file sees the macros that nvcc itself shows it.

// clang-format off
// DEFINE: %{line} =
// DEFINE: %{same} = %cuda_root/bin/nvcc -E %{line} %s | grep '^SEEN' > %t.nvcc \
// DEFINE:   && %clang_cf -E %{line} %s | grep '^SEEN' | diff -w %t.nvcc -
// REDEFINE: %{line} = -gencode arch=compute_90a,code=sm_90a -G -Xcompiler -fopenmp,-mfma,-mf16c,-mbmi2,-mabm
// RUN: %{same}
// REDEFINE: %{line} = -gencode arch=compute_100f,code=sm_100f -rdc=true -Xcompiler -march=haswell,-mno-fma
// RUN: %{same}
// REDEFINE: %{line} = -arch=sm_80 -G -dopt on
// RUN: %{same}

// RUN: %clang_cf -E -arch=sm_90 -x c++ %s | FileCheck %s --check-prefix=CXX
// CXX: SEEN 1 __CUDACC_DEBUG__
// A line that g++ could have been given does not claim to be nvcc.
// RUN: %clang_cf -E -x c++ %s | FileCheck %s --check-prefix=NOT-NVCC
// RUN: %clang_cf -E --cuda-gpu-arch=sm_90a %s | FileCheck %s --check-prefix=NOT-NVCC
// NOT-NVCC: SEEN __NVCC__

SEEN __NVCC__ __CUDACC_DEBUG__ __CUDACC_RDC__ __NVCC_DIAG_PRAGMA_SUPPORT__
SEEN __CUDACC__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__
SEEN __CUDA_API_VER_MAJOR__ __CUDA_API_VER_MINOR__ CUDA_DOUBLE_MATH_FUNCTIONS
SEEN __CUDA_ARCH__ __CUDA_ARCH_LIST__ __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH_FAMILY_SPECIFIC__
SEEN __CUDA_ARCH_FEAT_SM90_ALL __CUDA_ARCH_FEAT_SM100_ALL
SEEN _OPENMP __FMA__ __F16C__ __BMI2__ __LZCNT__ __AVX2__
