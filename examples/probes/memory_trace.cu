// Writes each thread's accesses to global memory into memory_trace.txt, one on
// each line: the CTA, the thread, ld, st or atom, the address, the bytes, and
// the source line.

#include <counterflow/probe.h>

using namespace cf::probe;

struct Request {
  unsigned long long Site, Address;
  unsigned Cta;
  unsigned short Thread, Bytes;
};
CF_RECORD(Request);

#ifdef __CUDA_ARCH__

__device__ void trace(Site Here) {
  const unsigned Cta =
      blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned short Thread =
      threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned short Bytes = Here.width();
  if (Here.guard())
    send(Request{Here.id(), Here.address(), Cta, Thread, Bytes});
}
CF_HOOK(trace, before(Access).in(Global));

#else

#include <fstream>

std::ofstream Trace("memory_trace.txt");

void write(const Request &R) {
  const SiteInfo &From = siteOf(R.Site);
  const char *What = From.Is == Load ? "ld" : From.Is == Store ? "st" : "atom";
  Trace << R.Cta << ' ' << R.Thread << ' ' << What << " 0x" << std::hex
        << R.Address << std::dec << ' ' << R.Bytes << ' ' << From.File << ':'
        << From.Line << '\n';
}
CF_ON_RECORD(Request, write);

#endif
