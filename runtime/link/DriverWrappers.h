// The wrappers of the driver API. The linker's --wrap would not do for these:
// programs that load the driver by themselves give its names to variables of
// their own. So a wrapper takes the place of an address, wherever the program
// gets that from (DriverLookup.h).

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string_view>

namespace cf::runtime::gpu {

struct DriverWrapper {
  /// The call's name with its version, as libcuda.so.1 exports it. A null
  /// character follows.
  std::string_view Symbol;
  void *(*Address)();
  /// What the wrapper calls. It must be set before the wrapper is handed out.
  std::atomic<void *> *Real;
  /// The call only loads a kernel's twins ahead of their launch. The CUDA
  /// runtime looks such calls up too, and makes them while it sets a context
  /// up, so only those that a file imports are wrapped.
  bool OnlyLoads;
};

/// A call's name, as a template's argument.
template <size_t Length> struct Symbol {
  constexpr Symbol(const char (&Given)[Length]) {
    std::copy_n(Given, Length, Text.data());
  }
  std::array<char, Length> Text{};
};

template <Symbol Name> constinit std::atomic<void *> RealOf{nullptr};

/// Those of DriverCalls.def.
std::span<const DriverWrapper> backendWrappers();
/// All that are handed out, which each front defines. Of two with one name, the
/// first counts.
std::span<const DriverWrapper> driverWrappers();

} // namespace cf::runtime::gpu
