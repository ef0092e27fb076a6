#include "report/hardware/Gpu.h"

#include "support/Errors.h"

#include <array>
#include <dlfcn.h>
#include <fmt/format.h>

// The header renames some functions, to those of its version.
#define CF_NAME_OF(Function) #Function
#define CF_CALL(Function, ...)                                                 \
  call<decltype(&(Function))>(CF_NAME_OF(Function), __VA_ARGS__)

namespace cf::report {

template <typename Function, typename... Ts>
void Gpu::call(const char *Name, Ts... Arguments) const {
  const auto Found = reinterpret_cast<Function>(dlsym(Library, Name));
  if (!Found)
    throw Error(fmt::format("NVIDIA's driver lacks {}", Name));
  if (const CUresult Status = Found(Arguments...); Status != CUDA_SUCCESS) {
    const char *Why = "an unknown error";
    if (void *Describe = dlsym(Library, "cuGetErrorString"))
      reinterpret_cast<decltype(&cuGetErrorString)>(Describe)(Status, &Why);
    throw Error(fmt::format("cannot measure the GPU, since {} says: {}", Name,
                            Why ? Why : "an unknown error"));
  }
}

Gpu::Gpu(uint32_t Ordinal) : Library(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (!Library)
    throw Error("`hardware` needs a GPU, and there is no driver for one");
  CF_CALL(cuInit, 0U);
  CF_CALL(cuDeviceGet, &Device, static_cast<int>(Ordinal));
  CUcontext Context = nullptr;
  CF_CALL(cuDevicePrimaryCtxRetain, &Context, Device);
  CF_CALL(cuCtxSetCurrent, Context);
  CF_CALL(cuEventCreate, &Start, 0U);
  CF_CALL(cuEventCreate, &End, 0U);
}

std::string Gpu::name() const {
  std::array<char, 256> Name{};
  CF_CALL(cuDeviceGetName, Name.data(), 255, Device);
  return Name.data();
}

uint32_t Gpu::attribute(CUdevice_attribute Which) const {
  int Value = 0;
  CF_CALL(cuDeviceGetAttribute, &Value, Which, Device);
  return Value;
}

uint64_t Gpu::allocate(uint64_t Bytes) const {
  CUdeviceptr Address = 0;
  CF_CALL(cuMemAlloc, &Address, Bytes);
  CF_CALL(cuMemsetD8, Address, uint8_t{0}, Bytes);
  return Address;
}

uint64_t Gpu::readWord(uint64_t Address) const {
  uint64_t Word = 0;
  CF_CALL(cuMemcpyDtoH, &Word, Address, sizeof Word);
  return Word;
}

CUfunction Gpu::compile(const std::string &Ptx) const {
  CUmodule Module = nullptr;
  CUfunction Kernel = nullptr;
  CF_CALL(cuModuleLoadData, &Module, Ptx.c_str());
  CF_CALL(cuModuleGetFunction, &Kernel, Module, "run");
  return Kernel;
}

double Gpu::run(Launch L) const {
  std::vector<void *> Pointers;
  Pointers.reserve(L.Arguments.size());
  for (uint64_t &Argument : L.Arguments)
    Pointers.push_back(&Argument);
  if (L.SharedBytes != 0)
    CF_CALL(cuFuncSetAttribute, L.Kernel,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            static_cast<int>(L.SharedBytes));
  CF_CALL(cuEventRecord, Start, nullptr);
  CF_CALL(cuLaunchKernel, L.Kernel, L.Ctas, 1U, 1U, L.Threads, 1U, 1U,
          L.SharedBytes, nullptr, Pointers.data(), nullptr);
  CF_CALL(cuEventRecord, End, nullptr);
  CF_CALL(cuEventSynchronize, End);
  float Milliseconds = 0;
  // Its newer name needs a driver of CUDA 12.8.
  call<decltype(&cuEventElapsedTime)>("cuEventElapsedTime", &Milliseconds,
                                      Start, End);
  return Milliseconds / 1000;
}

} // namespace cf::report
