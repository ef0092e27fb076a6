// Stands in for CUDA's runtime, and prints each fat binary that it is handed.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct Wrapper {
  uint64_t MagicAndVersion;
  const uint64_t *Data;
};

/// Must still be zero when the file has grown behind it.
volatile char Zeros[ZEROS];

extern "C" {
void **__cudaRegisterFatBinary(const Wrapper *W) {
  for (const char Byte : Zeros)
    if (Byte != 0)
      abort();
  fwrite(W->Data, 1, 16 + W->Data[1], stdout);
  static void *Handle;
  return &Handle;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterVar() {}
}
