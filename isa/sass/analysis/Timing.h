// How long instructions take. NVIDIA gives no figures, so these come from the
// distances that ptxas leaves between dependent instructions.

#pragma once

#include "isa/sass/analysis/Effects.h"

namespace cf::sass {

/// What carries an instruction out.
enum class Unit : uint8_t {
  // These take a fixed time, which stall counts must cover.
  Arithmetic,
  Uniform,
  Double,
  Matrix,
  Branch,
  /// Fences and their kin, which may depend on anything.
  Fence,
  Unknown,

  // These are queues, which barriers must cover. Each reads its operands in
  // order, and all but Global and Unordered write their results in order.
  Shared,
  Global,
  Texture,
  Transcendental,
  QueuedDouble,
  QueuedMatrix,
  SpecialToUniform,
  Unordered,
  /// No barrier covers it, but WARPGROUP.DEPBAR.
  Warpgroup,
};

/// The common arithmetic that does not go through the multiplier.
inline constexpr std::string_view IntegerPipeline =
    "FMNMX FSEL FSETP IADD3 ISETP LEA LOP3 PRMT SEL SHF";

Unit unitOf(const Instruction &I, uint32_t Architecture);
inline bool isQueue(Unit U) { return U >= Unit::Shared; }
/// Whether the second reads its operands after the first, if it follows it.
bool readsInOrder(Unit First, Unit Second);
bool writesInOrder(Unit First, Unit Second);
/// It has the queue of accesses, but can pass those that wait for the cache, as
/// a MATCH has been seen to pass an LDG. New lines do not rely on its order.
bool mayOvertake(const Instruction &I);
/// Whether a queued instruction may read this operand some time after its
/// issue.
bool readsLate(const Instruction &I, const Access &A);

/// The stall that an instruction needs whatever follows it.
uint8_t leastStall(const Instruction &I, Unit U);

struct Cycles {
  /// ptxas never leaves less, so less is a mistake.
  unsigned Least = 1;
  /// It never needs more.
  unsigned Safe = 1;
};

struct Use {
  const Instruction &By;
  Unit In;
  const Access &Of;
  bool IsWrite;
};

/// Between the issue of an instruction that takes a fixed time and that of a
/// later one with the same register. One of them writes it.
Cycles distance(const Use &Earlier, const Use &Later, uint32_t Architecture);
/// No distance from an instruction of this unit is longer.
uint8_t longestDistance(Unit U);

} // namespace cf::sass
