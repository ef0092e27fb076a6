// Knows NVIDIA's own libraries by the names of their files.

#pragma once

#include "runtime/link/LoadedFile.h"
#include "support/Strings.h"

#include <array>

namespace cf::runtime::gpu {

/// NVIDIA's libraries launch nothing until they are called, and their files and
/// functions are known by their names.
struct NvidiaLibrary {
  std::string_view Prefix;
  std::string_view Name;
};

inline constexpr auto NvidiaLibraries = std::to_array<NvidiaLibrary>({
    {"cublas", "cuBLAS"},
    {"cudnn", "cuDNN"},
    {"cudensitymat", "cuDensityMat"},
    {"cudss", "cuDSS"},
    {"cue_ops", "cuEquivariance"},
    {"cufft", "cuFFT"},
    {"cufile", "cuFile"},
    {"cupqc", "cuPQC"},
    {"curand", "cuRAND"},
    {"cusolver", "cuSOLVER"},
    {"cusparse", "cuSPARSE"},
    {"custatevec", "cuStateVec"},
    {"cutensor", "cuTENSOR"},
    {"nccl", "NCCL"},
    {"npp", "NPP"},
    {"nvblas", "NVBLAS"},
    {"nvcomp", "nvCOMP"},
    {"nvcuvid", "NVDEC"},
    {"nvimgcodec", "nvImageCodec"},
    {"nvinfer", "TensorRT"},
    {"nvjpeg", "nvJPEG"},
    {"nvoptix", "OptiX"},
    {"nvshmem", "NVSHMEM"},
    {"nvtiff", "nvTIFF"},
    {"nvvpi", "VPI"},
    {"tensorrt_rtx", "TensorRT"},
});

/// CUDA itself, its compilers and its tools launch only what others ask for.
inline bool isPartOfCuda(const LoadedFile &File) {
  return isAmong(
      File.name(),
      "libcuda.so* libcudart.* libcudart-* libnvidia-* "
      "libcudadebugger* libcupti* libnvperf* libnvrtc* libnvJitLink* "
      "libnvvm* libcuda-injection* libToolsInjection* libsanitizer-*");
}

inline const NvidiaLibrary *nvidiaLibraryIn(const LoadedFile &File) {
  if (File.name().starts_with("lib"))
    for (const NvidiaLibrary &Library : NvidiaLibraries)
      if (File.name().substr(3).starts_with(Library.Prefix))
        return &Library;
  return nullptr;
}

} // namespace cf::runtime::gpu
