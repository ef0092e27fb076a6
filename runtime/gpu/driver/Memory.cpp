// Allocation and copies that disturb neither a capture nor a running kernel.

#include "runtime/gpu/driver/Memory.h"

#include <sys/mman.h>
#include <vector>

namespace cf::runtime::gpu {

std::unique_ptr<PinnedMemory> PinnedMemory::make(size_t Bytes) {
  void *Host = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Host == MAP_FAILED)
    return nullptr;
  std::unique_ptr<PinnedMemory> Memory(new PinnedMemory(Host, Bytes));
  // Copy-on-write would part our pages from those that the device writes.
  madvise(Host, Bytes, MADV_DONTFORK);
  // Fewer pages are quicker to pin, and to read all over.
  madvise(Host, Bytes, MADV_HUGEPAGE);

  const RelaxedCapture Relaxed;
  if (driver().cuMemHostRegister(Host, Bytes, CU_MEMHOSTREGISTER_DEVICEMAP) !=
          CUDA_SUCCESS ||
      driver().cuMemHostGetDevicePointer(&Memory->Device, Host, 0) !=
          CUDA_SUCCESS)
    return nullptr;
  return Memory;
}

PinnedMemory::~PinnedMemory() { munmap(Host, Bytes); }

PrivateStream::PrivateStream() {
  const RelaxedCapture Relaxed;
  Creation = driver().cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING);
}

CUdeviceptr PrivateStream::allocateZeroed(size_t Bytes) const {
  const RelaxedCapture Relaxed;
  CUdeviceptr Address = 0;
  if (Creation != CUDA_SUCCESS ||
      driver().cuMemAlloc(&Address, Bytes) != CUDA_SUCCESS)
    return 0;
  const std::vector<char> Zeros(Bytes);
  return write(Address, Zeros.data(), Bytes) == CUDA_SUCCESS ? Address : 0;
}

CUresult PrivateStream::write(CUdeviceptr To, const void *From,
                              size_t Bytes) const {
  if (Creation != CUDA_SUCCESS)
    return Creation;
  const RelaxedCapture Relaxed;
  const CUresult Status = driver().cuMemcpyHtoDAsync(To, From, Bytes, Stream);
  return Status == CUDA_SUCCESS ? driver().cuStreamSynchronize(Stream) : Status;
}

CUresult PrivateStream::read(void *To, CUdeviceptr From, size_t Bytes) const {
  if (Creation != CUDA_SUCCESS)
    return Creation;
  const RelaxedCapture Relaxed;
  const CUresult Status = driver().cuMemcpyDtoHAsync(To, From, Bytes, Stream);
  return Status == CUDA_SUCCESS ? driver().cuStreamSynchronize(Stream) : Status;
}

CUresult PrivateStream::query() const {
  if (Creation != CUDA_SUCCESS)
    return Creation;
  const RelaxedCapture Relaxed;
  return driver().cuStreamQuery(Stream);
}

} // namespace cf::runtime::gpu
