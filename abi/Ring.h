// The ring through which a watching twin streams its warps' requests and the
// middle warp's path to the host.
//
// A warp takes a place for its record from RingControl::Head, waits until the
// host has made room for it, and writes its words in any order. Each word
// carries the parity of its lap, so the host knows when it has arrived and
// never has to clear it. The oldest waiting record always has room, so nothing
// is dropped and nothing can deadlock.
//
// This header is also compiled for the device, with no standard library.

#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cf::abi {

inline constexpr uint32_t RingBits = 21;
inline constexpr uint64_t RingWords = uint64_t{1} << RingBits;
inline constexpr uint64_t RingLapBit = uint64_t{1} << 63;

/// Places count words from the first launch on, and never wrap.
constexpr uint64_t ringLapOf(uint64_t Place) {
  return (~Place >> RingBits) << 63;
}

/// As a limit: the host takes nothing more.
inline constexpr uint64_t RingStopped = ~uint64_t{0};

/// In pinned host memory.
struct RingBuffer {
  uint64_t Words[RingWords];
  /// The first place for which there is no room yet.
  uint64_t Limit;
};

/// In device memory. LaunchArgs::TraceClaims holds its address, plus RingWants.
struct RingControl {
  alignas(128) uint64_t Head;
  /// What a warp last saw of RingBuffer::Limit, and when one last looked.
  alignas(128) uint64_t Limit;
  uint64_t LastLook;
  uint64_t Buffer;
};

enum RingWants : uint32_t { RingWantsRequests = 1, RingWantsPath = 2 };
inline constexpr uint64_t RingWantsMask = 3;

/// A record starts with a word that holds, from the lowest bit up: a site of
/// the twin or a trace point, the kind, a ptx::MemorySpace, the warp
/// within its CTA, and LaunchArgs::TraceTag.
inline constexpr uint32_t RingKindShift = 32;
inline constexpr uint32_t RingSpaceShift = 34;
inline constexpr uint32_t RingWarpShift = 36;
inline constexpr uint32_t RingTagShift = 41;
inline constexpr uint32_t RingTags = uint32_t{1} << (63 - RingTagShift);

enum class RingRecord : uint32_t {
  /// Three more words: the lanes below a signed stride of 31 bits, the CTA, and
  /// the first lane's address.
  Strided,
  /// The same with no stride, and then the other lanes' addresses.
  Listed,
  /// One more word: the lanes.
  Point,
  /// As long as a point. From a kernel of its own, behind the twin.
  End,
};
inline constexpr uint32_t RingMarkWords = 2;
inline constexpr uint32_t RingRequestWords = 4;

} // namespace cf::abi
