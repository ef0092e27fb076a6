// What the runtime needs of a probe, however its hooks got into the twins.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cf::rewrite {

struct ProbeImage {
  struct Variable {
    std::string Name;
    uint64_t Offset = 0;
    uint64_t Bytes = 0;
  };

  /// All of the probe's variables and strings, as they start. Each device has
  /// one copy, which all kernels share.
  std::string State;
  std::vector<Variable> Variables;
  /// A shared library; empty if the probe has no host code.
  std::string HostCode;

  /// Returns its offset. Throws Error past the limit of size.
  uint64_t add(std::string Name, uint64_t Bytes, std::string_view Start);
};

// Both throw FormatError.
std::string encodeProbeImage(const ProbeImage &Image);
ProbeImage decodeProbeImage(std::string_view Bytes);

/// The variable of a module of clang_cf++ in which the runtime puts the address
/// of the state. It takes the encoded image.
std::string stateSymbolOf(std::string_view Image);

} // namespace cf::rewrite
