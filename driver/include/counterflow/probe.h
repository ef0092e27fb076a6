// Counterflow's API for probes. docs/reference/probes.md describes it.
//
// A probe is compiled twice: as CUDA for the device, where __CUDA_ARCH__ is
// defined, and as plain C++ for the host.

#pragma once

#include "probe_abi.h"

namespace cf::probe {

CF_ANYWHERE constexpr Where before(unsigned Classes) {
  return {Where::Before, Classes};
}
CF_ANYWHERE constexpr Where after(unsigned Classes) {
  return {Where::After, Classes};
}
/// The instruction does not run.
CF_ANYWHERE constexpr Where instead(unsigned Classes) {
  return {Where::Instead, Classes};
}
/// For KernelStart, KernelEnd and Block.
CF_ANYWHERE constexpr Where at(unsigned Classes) { return before(Classes); }

namespace detail {

CF_ANYWHERE constexpr unsigned kindOf(const char *Name) {
  unsigned Hash = 2166136261U;
  for (; *Name != 0; ++Name)
    Hash = (Hash ^ static_cast<unsigned char>(*Name)) * 16777619U;
  return Hash | 1;
}

template <typename T> struct Record {
  static_assert(sizeof(T) == 0, "declare the record's type with CF_RECORD");
};

} // namespace detail
} // namespace cf::probe

/// Lets hooks send a type to the host.
#define CF_RECORD(Type)                                                        \
  template <> struct cf::probe::detail::Record<Type> {                         \
    static_assert(sizeof(Type) <= 4 * cf::probe::abi::MostRecordWords,         \
                  "a record has at most 512 bytes");                           \
    static constexpr unsigned Kind = cf::probe::detail::kindOf(#Type);         \
  }

#ifdef __CUDA_ARCH__
#include "probe_device.h"
#elif defined(__CUDACC__)
#error "give a probe to clang_cf++ --cf-probe, or to counterflow run --probe"
#else
#include "probe_host.h"
#endif
