// Words of global memory. An `ordered` function is the same instruction as the
// plain one, but the compiler moves none of the program's accesses across it.

#pragma once

#include "abi/device/Warp.h"

namespace cf::device {

using Address = uint64_t;

inline constexpr uint64_t WordBytes = sizeof(uint64_t);

CF_INLINE uint64_t load(Address At) {
  uint64_t Value;
  asm volatile("ld.volatile.global.u64 %0, [%1];" : "=l"(Value) : "l"(At));
  return Value;
}

CF_INLINE void store(Address At, uint64_t Value) {
  asm volatile("st.volatile.global.u64 [%0], %1;" ::"l"(At), "l"(Value));
}

CF_INLINE void orderedStore(Address At, uint64_t Value) {
  asm volatile("st.volatile.global.u64 [%0], %1;" ::"l"(At), "l"(Value)
               : "memory");
}

CF_INLINE void storeIf(bool Holds, Address At, uint64_t Value) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
               " @p st.volatile.global.u64 [%0], %1; }" ::"l"(At),
               "l"(Value), "r"(Holds ? 1U : 0U)
               : "memory");
}

CF_INLINE void add(Address At, uint64_t Amount) {
  asm volatile("red.global.add.u64 [%0], %1;" ::"l"(At), "l"(Amount));
}

CF_INLINE uint64_t fetchAdd(Address At, uint64_t Amount) {
  uint64_t Old;
  asm volatile("atom.global.add.u64 %0, [%1], %2;"
               : "=l"(Old)
               : "l"(At), "l"(Amount));
  return Old;
}

CF_INLINE uint64_t orderedFetchAdd(Address At, uint64_t Amount) {
  uint64_t Old;
  asm volatile("atom.global.add.u64 %0, [%1], %2;"
               : "=l"(Old)
               : "l"(At), "l"(Amount)
               : "memory");
  return Old;
}

CF_INLINE void raiseTo(Address At, uint64_t Value) {
  asm volatile("red.global.max.u64 [%0], %1;" ::"l"(At), "l"(Value));
}

CF_INLINE uint64_t fetchMax(Address At, uint64_t Value) {
  uint64_t Old;
  asm volatile("atom.global.max.u64 %0, [%1], %2;"
               : "=l"(Old)
               : "l"(At), "l"(Value));
  return Old;
}

CF_INLINE uint64_t takeAndClear(Address At) {
  uint64_t Old;
  asm volatile("atom.global.exch.b64 %0, [%1], 0;"
               : "=l"(Old)
               : "l"(At)
               : "memory");
  return Old;
}

// From sm_70, a release can order this thread's earlier writes. A fence would
// too, but then ptxas makes each of the program's own atomics await its result.

CF_INLINE uint64_t releaseAndAdd(Address At, uint64_t Amount, bool HasRelease) {
  if (!HasRelease) {
    asm volatile("membar.gl;" ::: "memory");
    return orderedFetchAdd(At, Amount);
  }
  uint64_t Old;
  asm volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(Old)
               : "l"(At), "l"(Amount)
               : "memory");
  return Old;
}

} // namespace cf::device
