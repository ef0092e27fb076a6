// A probe's state and ring in one context.

#pragma once

#include "runtime/core/Probe.h"
#include "runtime/gpu/driver/Memory.h"

namespace cf::runtime::gpu {

class Context;

class ProbeMemory final : public Probe::Memory {
public:
  /// The context must be current. Null if there is no room.
  static ProbeMemory *make(Probe &Of, const Context &Ctx);

  bool read(std::span<char> State) override;
  bool write(uint64_t Offset, std::string_view Bytes) override;

private:
  explicit ProbeMemory(const Context &Ctx);

  CUcontext Handle;
  const PrivateStream Stream;
  const std::unique_ptr<PinnedMemory> Ring =
      PinnedMemory::make(sizeof(probe::abi::Ring));
};

} // namespace cf::runtime::gpu
