#include "runtime/gpu/launch/ProbeMemory.h"

#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu {

ProbeMemory::ProbeMemory(const Context &Ctx)
    : Handle(Ctx.Handle), Stream(Ctx.Stream) {
  Device = Ctx.Device;
}

ProbeMemory *ProbeMemory::make(Probe &Of, const Context &Ctx) {
  std::unique_ptr<ProbeMemory> Made(new ProbeMemory(Ctx));
  // Hooks in machine code add their offsets to the low half alone.
  const uint64_t Bytes = Of.stateBytes();
  const uint64_t Start = Ctx.Stream.allocateZeroed(2 * Bytes);
  if (Start == 0 || !Made->Ring)
    return nullptr;
  Made->Address = Start >> 32 == (Start + Bytes) >> 32 ? Start : Start + Bytes;
  Made->Records = static_cast<probe::abi::Ring *>(Made->Ring->host());
  Made->RingAddress = Made->Ring->device();
  return Of.attach(*Made) ? Made.release() : nullptr;
}

bool ProbeMemory::read(std::span<char> State) {
  const RelaxedCapture Relaxed;
  const ScopedContext Scope(Handle);
  return Stream.read(State.data(), Address, State.size()) == CUDA_SUCCESS;
}

bool ProbeMemory::write(uint64_t Offset, std::string_view Bytes) {
  const RelaxedCapture Relaxed;
  const ScopedContext Scope(Handle);
  return Stream.write(Address + Offset, Bytes.data(), Bytes.size()) ==
         CUDA_SUCCESS;
}

} // namespace cf::runtime::gpu
