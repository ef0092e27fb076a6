// Where a context's kernels come from: given a CUfunction, its listing, the
// code that was compiled beside it, and the addresses of its symbols. Each
// front has an implementation.

#pragma once

#include "runtime/gpu/launch/LoadedKernel.h"

namespace cf::rewrite {
class ProgramAddresses;
} // namespace cf::rewrite

namespace cf::runtime::gpu {

/// Any thread may call any member, with the context current.
class KernelSource {
public:
  virtual ~KernelSource() = default;

  /// A kernel that this source does not know, as when `Function` is null, is
  /// Session::foreignKernel.
  virtual KernelIdentity identify(CUfunction Function,
                                  const std::string &Name) = 0;

  // These are for a selected kernel. A function that is missing has no handle.
  virtual DeviceFunction loadCollector(const LoadedKernel &Kernel) = 0;
  /// `Prefix` says which twin, as abi::CountTwinPrefix does.
  virtual DeviceFunction loadTwin(const LoadedKernel &Kernel,
                                  const char *Prefix) = 0;
  /// For a roomy twin, which most kernels lack. Tools such as Compute Sanitizer
  /// would report a failure to load one as the program's error.
  virtual bool hasRoomyTwin(const LoadedKernel &Kernel, const char *Prefix) = 0;
  /// False if the driver compiled those twins, and so left their yields in.
  virtual bool areYieldsRemoved(const LoadedKernel &Kernel) = 0;
  virtual std::shared_ptr<rewrite::ProgramAddresses>
  symbolsOf(const LoadedKernel &Kernel) = 0;

  /// Whether the program loaded the module by itself, as from a cubin.
  virtual bool isProgramModule(CUmodule Module) = 0;
  /// Those modules, or all, may have been unloaded.
  virtual void forgetProgramModules() = 0;
  virtual void forgetAllModules() = 0;
};

} // namespace cf::runtime::gpu
