#include "driver/plan/NvccMacros.h"

#include "driver/plan/OpenMp.h"

#include <algorithm>

namespace cf::driver {

Arguments nvccMacros(const Request &R, const Installation &I,
                     const Input &File) {
  if (R.Defaults != Dialect::Nvcc)
    return {};
  const unsigned Major = I.Cuda.Version / 1000;
  const unsigned Minor = I.Cuda.Version % 1000 / 10;
  Arguments Words = {fmt::format("-D__CUDACC_VER_MAJOR__={}", Major),
                     fmt::format("-D__CUDACC_VER_MINOR__={}", Minor),
                     fmt::format("-D__CUDACC_VER_BUILD__={}", I.Cuda.Build),
                     fmt::format("-D__CUDA_API_VER_MAJOR__={}", Major),
                     fmt::format("-D__CUDA_API_VER_MINOR__={}", Minor)};
  // gcc's version of OpenMP, whose library and header the program gets.
  if (usesOpenMp(R) && !needsLibomp(R, I))
    Words += {"-U_OPENMP", "-D_OPENMP=201511"};
  if (!File.isCuda()) {
    if (R.MeantForNvcc || std::ranges::any_of(R.Inputs, &Input::isCuda))
      Words.push_back("-D__NVCC__");
    return Words;
  }
  Words += {"-D__NVCC__", "-D__NVCC_DIAG_PRAGMA_SUPPORT__"};
  if (R.Relocatable)
    Words.push_back("-D__CUDACC_RDC__");
  if (R.DeviceDebug == DebugInfo::Full)
    Words.push_back("-D__CUDACC_DEBUG__");
  return Words;
}

/// clang itself defines __CUDA_ARCH__ and __CUDA_ARCH_FEAT_SM90_ALL.
Arguments nvccDeviceMacros(const Request &R, const Installation &I,
                           Architecture Ptx) {
  if (R.Defaults != Dialect::Nvcc)
    return {};
  Arguments Words = {"-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  if (I.Cuda.Version < 12090)
    return Words;
  if (Ptx.Suffix == 'a')
    Words.push_back(fmt::format("-D__CUDA_ARCH_SPECIFIC__={}0", Ptx.Number));
  if (Ptx.Suffix != 0)
    Words.push_back(
        fmt::format("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}0", Ptx.Number));
  return Words;
}

} // namespace cf::driver
