// The part of a plan that depends on where the kernels will run.

#pragma once

#include "driver/plan/Plan.h"

#include <memory>

namespace cf::driver {

/// One CUDA file, and how clang compiles each side of it.
struct CudaUnit {
  std::string Stem;
  /// The value of -cf-unit.
  std::string Id;
  /// Oldest first; never empty.
  std::vector<DeviceImage> Images;
  /// For each image, a whole clang command with the plugin, but for `-S -o`.
  std::vector<Arguments> DeviceCommands;
  /// Those commands with no twins, and with line directives.
  std::vector<Arguments> PlainDeviceCommands;
  /// For -arch=sm_90a, a device command for sm_90 and that architecture. Its
  /// PTX is embedded if the source compiles for it.
  Arguments PortableCommand;
  Architecture Portable;
  /// The host's command with the plugin, but for `-c -o` and the device code to
  /// embed.
  Arguments HostCommand;
};

class Backend {
public:
  Backend(const Request &R, const Installation &I, Plan &P)
      : R(R), I(I), P(P) {}
  virtual ~Backend() = default;

  /// Plans the making of Output, where Action is `-c` or `-S`.
  virtual void compile(const CudaUnit &Unit, const std::string &Action,
                       const std::string &Output) = 0;

  /// Plans nvcc's -dlink: an object that completes the relocatable device code
  /// in Inputs (objects, archives, -L and -l).
  virtual void linkDeviceCode(const Arguments &Inputs,
                              const std::string &Output) = 0;

  /// Plans whatever must precede the link of Inputs, from which -lcudart,
  /// -lcudart_static and -lcudadevrt are gone. Returns what to link instead.
  virtual Arguments prepareLink(const Arguments &Inputs) = 0;

  /// The linker flags that follow the inputs: our runtime, CUDA's, and their
  /// needs. They suit gcc as well as clang.
  virtual Arguments runtimeFlags() const = 0;

protected:
  const Request &R;
  const Installation &I;
  Plan &P;
};

std::unique_ptr<Backend> makeCpuBackend(const Request &R, const Installation &I,
                                        Plan &P);

/// What a link needs that another program makes.
Arguments runtimeFlags(const Request &R, const Installation &I);

/// The backend that the request asks for.
std::unique_ptr<Backend> makeBackend(const Request &R, const Installation &I,
                                     Plan &P);

} // namespace cf::driver
