// Packs harder than fatbinary does, so that an edited image more often fits
// where the old one was.

#include "isa/cubin/ImageCompression.h"

#include "support/Compression.h"
#include "support/Errors.h"

#include <lz4hc.h>
#include <zstd.h>

namespace cf::cubin {

static void checkSize(uint64_t Bytes) {
  if (Bytes > MaxPlainBytes)
    throw FormatError("a cubin passes the limit of " +
                      std::to_string(MaxPlainBytes >> 20) + " MiB");
}

std::string pack(std::string_view Plain, Compression Kind) {
  checkSize(Plain.size());
  if (Kind == Compression::None)
    return std::string(Plain);
  std::string Packed;
  if (Kind == Compression::Lz4) {
    Packed.resize(LZ4_compressBound(Plain.size()));
    Packed.resize(LZ4_compress_HC(Plain.data(), Packed.data(), Plain.size(),
                                  Packed.size(), LZ4HC_CLEVEL_DEFAULT));
  } else {
    // Unlike cf::compress, and like fatbinary, this writes no checksum. The
    // high level takes about a second for each MiB.
    const int Level = Plain.size() <= (1 << 20) ? 19 : 9;
    Packed.resize(ZSTD_compressBound(Plain.size()));
    const size_t Size = ZSTD_compress(Packed.data(), Packed.size(),
                                      Plain.data(), Plain.size(), Level);
    Packed.resize(ZSTD_isError(Size) ? 0 : Size);
  }
  // The output has room, so only the library's own memory can have run out.
  if (Packed.empty())
    throw std::bad_alloc();
  return Packed;
}

std::string unpack(std::string_view Packed, Compression Kind,
                   uint64_t PlainSize) {
  checkSize(Packed.size());
  if (Kind == Compression::None)
    return std::string(Packed);
  checkSize(PlainSize);
  // Left uninitialised, so that a false size costs no memory.
  const auto Plain = std::make_unique_for_overwrite<char[]>(PlainSize);
  const uint64_t Size =
      Kind == Compression::Lz4
          ? static_cast<uint64_t>(LZ4_decompress_safe(
                Packed.data(), Plain.get(), Packed.size(), PlainSize))
          : ZSTD_decompress(Plain.get(), PlainSize, Packed.data(),
                            Packed.size());
  // Either library's codes for errors are far above the limit.
  checkFormat(Size == PlainSize, "a compressed cubin is damaged");
  return {Plain.get(), Size};
}

} // namespace cf::cubin
