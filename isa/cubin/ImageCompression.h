// The ways in which a fat binary packs an image.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cf::cubin {

enum class Compression { None, Lz4, Zstd };

/// Both throw FormatError, also for an image of more than MaxPlainBytes.
std::string pack(std::string_view Plain, Compression Kind);
std::string unpack(std::string_view Packed, Compression Kind,
                   uint64_t PlainSize);

} // namespace cf::cubin
