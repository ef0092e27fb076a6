// The code that the program has handed to the driver, which gives none of it
// back.

#pragma once

#include "runtime/gpu/driver/Driver.h"

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace cf::runtime::gpu {

/// What a CUDA runtime passes in the place of a fat binary.
struct FatBinaryWrapper {
  static constexpr uint32_t Signature = 0x466243b1;

  uint32_t Magic;
  uint32_t Version;
  const void *Data;
  const void *Prelinked;
};

/// A cubin, a fat binary or PTX. Any thread may call any member.
class Image {
public:
  /// As the driver has taken it. It is copied, unless MayRefer and it is a
  /// constant of a loaded file.
  Image(const void *Given, bool MayRefer);
  explicit Image(std::string Bytes) : Copy(std::move(Bytes)) {}

  /// Empty if it is closed, or its file has been unloaded.
  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] uint64_t hash() const;

  /// The name of NVIDIA's library that it came from; empty for any other.
  std::string_view ClosedLibrary;
  /// Those of ptxas for what the program asked of the driver's compiler.
  std::vector<std::string> JitOptions;
  std::atomic<bool> IsUnloaded{false};

private:
  std::string Copy;
  const void *InFile = nullptr;
  mutable std::atomic<uint64_t> Hash{0};
};

/// Any thread may call any member.
class Images {
public:
  /// The module is of the current context.
  void add(CUmodule Module, std::shared_ptr<Image> Code);
  void add(CUlibrary Library, std::shared_ptr<Image> Code);
  void addModuleOf(CUlibrary Library, CUmodule Module);
  void addKernelOf(CUlibrary Library, CUkernel Kernel, std::string Name);
  void remove(const void *ModuleOrLibrary);

  /// For a function of the current context. Null if its loading was not seen.
  std::shared_ptr<Image> find(CUmodule Module, CUfunction Function,
                              const std::string &Name);

private:
  struct Loaded {
    std::shared_ptr<Image> Code;
    /// Of a module's context, whose end frees the handle.
    unsigned long long Context = 0;
  };

  std::mutex Mutex;
  std::map<const void *, Loaded> ByHandle;
  /// By name.
  std::map<std::string, std::map<CUkernel, std::shared_ptr<Image>>> Kernels;
};

/// The process's one.
Images &images();

} // namespace cf::runtime::gpu
