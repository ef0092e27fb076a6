#include "runtime/gpu/twins/PtxLoading.h"

#include "rewrite/sass/Yields.h"

#include <array>

namespace cf::runtime::gpu {
namespace {

struct JitOptions {
  std::vector<CUjit_option> Names;
  std::vector<void *> Values;
};

CUresult load(CUmodule &Module, const char *Image, JitOptions Options) {
  return driver().cuModuleLoadDataEx(&Module, Image, Options.Names.size(),
                                     Options.Names.data(),
                                     Options.Values.data());
}

CUresult assemble(std::string &Cubin, std::string Code, JitOptions Linking,
                  CUjitInputType Kind = CU_JIT_INPUT_PTX) {
  CUlinkState Link = nullptr;
  CUresult Status = driver().cuLinkCreate(
      Linking.Names.size(), Linking.Names.data(), Linking.Values.data(), &Link);
  if (Status != CUDA_SUCCESS)
    return Status;
  void *Image = nullptr;
  size_t Size = 0;
  Status = driver().cuLinkAddData(Link, Kind, Code.data(), Code.size() + 1,
                                  "twin", 0, nullptr, nullptr);
  if (Status == CUDA_SUCCESS)
    Status = driver().cuLinkComplete(Link, &Image, &Size);
  if (Status == CUDA_SUCCESS)
    Cubin.assign(static_cast<const char *>(Image), Size);
  driver().cuLinkDestroy.ignoringFailure(Link);
  return Status;
}

CUresult loadWithoutYields(CUmodule &Module, const rewrite::TwinText &Text,
                           const JitOptions &Options) {
  std::string Twin;
  std::string Plain;
  CUresult Status = assemble(Twin, Text.Ptx, Options);
  if (Status == CUDA_SUCCESS && !Text.UnhookedPtx.empty())
    Status = assemble(Plain, Text.UnhookedPtx, Options);
  if (Status != CUDA_SUCCESS)
    return Status;
  Twin = rewrite::withoutAddedYields(
      Twin, Plain, [](std::string_view Name) { return Name; });
  return load(Module, Twin.data(), Options);
}

} // namespace

CUresult compileImage(std::string &Cubin, std::string Code, bool IsPtx) {
  return driver().cuLinkCreate
             ? assemble(Cubin, std::move(Code), {},
                        IsPtx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_FATBINARY)
             : CUDA_ERROR_NOT_SUPPORTED;
}

CUmodule loadTwin(const rewrite::TwinText &Text, bool BypassesL1) {
  if (!driver().cuModuleLoadDataEx || (Text.MayYield && !driver().cuLinkCreate))
    throw rewrite::NoTwin("the driver cannot compile PTX");
  std::array<char, 512> Errors{};
  CUresult Status = CUDA_SUCCESS;
  // Above level 1, ptxas can run out of predicates, as in CUB's radix sort.
  for (const uintptr_t Level : {4, 1}) {
    JitOptions Options{
        {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
         CU_JIT_OPTIMIZATION_LEVEL},
        {Errors.data(), reinterpret_cast<void *>(Errors.size() - 1),
         reinterpret_cast<void *>(Level)}};
    // The kernel's `.maxnreg` does not bind what it calls through a pointer.
    if (const uintptr_t Most = Text.MostRegisters) {
      Options.Names.push_back(CU_JIT_MAX_REGISTERS);
      Options.Values.push_back(reinterpret_cast<void *>(Most));
    }
    if (BypassesL1) {
      Options.Names.push_back(CU_JIT_CACHE_MODE);
      Options.Values.push_back(
          reinterpret_cast<void *>(uintptr_t{CU_JIT_CACHE_OPTION_CG}));
    }
    CUmodule Module = nullptr;
    Status = Text.MayYield ? loadWithoutYields(Module, Text, Options)
                           : load(Module, Text.Ptx.c_str(), Options);
    if (Status == CUDA_SUCCESS)
      return Module;
  }
  const std::string_view Log = Errors.data();
  throw rewrite::NoTwin(
      "the driver did not compile its hooks: " + describe(Status) +
      (Log.empty() ? "" : "; ") + std::string(Log.substr(0, Log.find('\n'))));
}

} // namespace cf::runtime::gpu
