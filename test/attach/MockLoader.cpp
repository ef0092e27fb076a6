// A program that knows nothing of Counterflow, on the mock driver:
//
//   mock_loader imports|dlsym|entry-points CUBIN KERNEL...
//
// It launches each kernel twice, as 3 CTAs of 40 threads, and prints how many
// launches the driver got untouched.

#include "test/runtime/mock/MockCuda.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

namespace {

template <typename Call>
Call find(std::string_view Way, const char *Name, Call Imported) {
  if (Way == "imports")
    return Imported;
  void *Driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *Found = nullptr;
  if (Way == "dlsym")
    Found = dlsym(Driver, Name);
  else
    reinterpret_cast<decltype(&cuGetProcAddress)>(
        dlsym(Driver, "cuGetProcAddress_v2"))(Name, &Found, 0, 0, nullptr);
  return reinterpret_cast<Call>(Found);
}

} // namespace

#define CALL(Name, ...) find(Words[1], #Name, Name)(__VA_ARGS__)

int main(int Count, char **Words) {
  std::ostringstream Bytes;
  Bytes << std::ifstream(Words[2]).rdbuf();
  CUmodule Module = nullptr;
  // The image is gone before the first launch.
  int Failed = CALL(cuModuleLoadData, &Module, Bytes.str().data());
  cf::mock::Work What;
  void *Argument = &What;
  for (const char *Name : std::span(Words, Count).subspan(3)) {
    CUfunction Kernel = nullptr;
    Failed |= CALL(cuModuleGetFunction, &Kernel, Module, Name);
    for (int Round = 0; Round < 2; ++Round)
      Failed |= CALL(cuLaunchKernel, Kernel, 3, 1, 1, 40, 1, 1, 0, nullptr,
                     &Argument, nullptr);
  }
  Failed |= CALL(cuStreamSynchronize, nullptr);
  std::cout << "untouched " << cf::mock::statistics().UntouchedLaunches << "\n";
  return Failed;
}
