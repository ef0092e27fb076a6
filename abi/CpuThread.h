// The contract between lowered device code and the engine that runs it. Every
// lowered function takes its Thread as a hidden first argument.

#pragma once

#include "abi/CpuAbi.h"

#include <cstdint>

namespace cf::abi::cpu {

inline constexpr uint32_t WarpSize = 32;

// A shared address is an offset from Cta::Shared, as it is on a GPU. The window
// holds what the system reserves, the kernel's own variables and its dynamic
// memory; and far above those, the variables that device functions use.
inline constexpr uint32_t ReservedSharedBytes = 1024;
inline constexpr uint32_t KernelSharedEnd = 256 << 10;
inline constexpr uint32_t FunctionSharedOffset = 1 << 20;
inline constexpr uint32_t SharedWindowBytes = 16 << 20;

/// The special registers that all threads of a CTA share.
struct Cta {
  uint32_t Index[3];
  uint32_t Size[3];
  uint32_t GridSize[3];
  uint32_t ClusterSize[3];
  uint32_t Multiprocessor;
  uint32_t Multiprocessors;
  uint32_t DynamicSharedOffset;
  uint32_t DynamicSharedBytes;
  uint32_t TotalSharedBytes;
  uint64_t GridId;
  /// What cooperative groups find in %envreg1 and %envreg2.
  void *GridWorkspace;
  char *Shared;
  /// The launched kernel's unit.
  const Unit *Owner;
  /// Whose counters and trace points the launch has: the Owner's, or if calls
  /// can leave that unit, those of the units with this UnitLink::Group.
  const void *Group;
};

inline constexpr uint32_t AddressSlots = 1 << 14;
/// In a slot: the lane took no part in the access.
inline constexpr uint64_t NoAddress = ~uint64_t{0};

struct Services;

struct Thread {
  uint32_t Index[3];
  /// Whether the thread stops at every trace point.
  uint32_t IsTraced;
  uint64_t *Counters;
  /// AddressSlots words, in which RunThread leaves the pointers that it uses.
  uint64_t *Addresses;
  const Cta *Block;
  const Services *Engine;
  /// A function whose frame reaches below this has overflowed the stack.
  const char *StackLimit;
  const char *StackTop;
  /// Unless WideLength is 0, these stand for Index[0]: the threads run as one.
  uint32_t WideFirst;
  uint32_t WideLength;
};

/// Where the user's source has an operation. File is null if that is unknown.
struct Site {
  const char *File;
  uint32_t Line;
};

/// Ties a machine instruction that can fault to its source.
struct [[gnu::packed]] AccessRecord {
  /// From this field to the instruction.
  int32_t Distance;
  const Site *Where;
};

enum class Collective : uint32_t {
  Sync,
  /// Gives the Value of the lane that Operand names.
  Shuffle,
  /// Gives the lanes whose Value is not 0.
  Ballot,
  /// Gives the lanes whose Value is the caller's.
  MatchAny,
  /// Gives all lanes that took part if their Values agree, and otherwise 0.
  MatchAll,
  // These give a reduction of the low halves of the Values.
  Add,
  MinSigned,
  MaxSigned,
  MinUnsigned,
  MaxUnsigned,
  And,
  Or,
  Xor,
};

/// An `mbarrier` starts with two counts of this width: the arrivals that a
/// phase expects, and those that are pending.
inline constexpr unsigned BarrierCountBits = 21;

/// What can be done to an `mbarrier` object in shared memory.
enum class MemoryBarrierOp : uint32_t {
  Init,
  /// These give the state before, whose top bit is the parity of the phase.
  Arrive,
  ArriveAndDrop,
  /// A negative number of bytes completes them.
  ExpectBytes,
  /// These give whether the phase of that parity is over.
  Test,
  Wait,
};

enum class Stop : uint32_t {
  Exit,
  Trap,
  Unreachable,
  StackOverflow,
  Misaligned
};

enum class Rounding : uint32_t { Nearest, Zero, Down, Up };
enum class RoundedOp : uint32_t { Add, Multiply, Fma, Divide, SquareRoot };

/// As a barrier's Count, fails the launch unless the cluster is one CTA.
inline constexpr uint32_t WholeCluster = ~uint32_t{0};

inline constexpr uint32_t NoPoint = ~uint32_t{0};

} // namespace cf::abi::cpu

extern "C" {

/// Waits at barrier Id for Count threads, or for all that are alive if Count is
/// 0. Returns how many of them had a Vote of 1.
uint32_t __cf_cpu_barrier(cf::abi::cpu::Thread *Self,
                          const cf::abi::cpu::Site *Where, uint32_t Id,
                          uint32_t Count, uint32_t Vote);
void __cf_cpu_arrive(cf::abi::cpu::Thread *Self, uint32_t Id, uint32_t Count);

/// Waits until the living lanes of Mask have asked for the same.
uint32_t __cf_cpu_collective(cf::abi::cpu::Thread *Self,
                             const cf::abi::cpu::Site *Where,
                             cf::abi::cpu::Collective Kind, uint32_t Mask,
                             uint64_t Value, uint32_t Operand);

/// Waits until no lane of the warp is at a lower Order, or in a deeper call.
/// Returns the lanes that go on from here together.
uint32_t __cf_cpu_step(cf::abi::cpu::Thread *Self, uint32_t Order,
                       uint32_t Point);

/// A loop has read Value from Address, and may be waiting for it to change.
/// IsPure says that nothing else can end the loop.
void __cf_cpu_poll(cf::abi::cpu::Thread *Self, const cf::abi::cpu::Site *Where,
                   const void *Address, uint64_t Value, uint32_t IsPure);

uint64_t __cf_cpu_mbarrier(cf::abi::cpu::Thread *Self,
                           const cf::abi::cpu::Site *Where,
                           cf::abi::cpu::MemoryBarrierOp Op, uint64_t *Object,
                           int32_t Value);

[[noreturn]] void __cf_cpu_stop(cf::abi::cpu::Thread *Self,
                                const cf::abi::cpu::Site *Where,
                                cf::abi::cpu::Stop Reason);
[[noreturn]] void __cf_cpu_assert(cf::abi::cpu::Thread *Self,
                                  const cf::abi::cpu::Site *Where,
                                  const char *Condition, const char *File,
                                  uint32_t Line, const char *Function);

int32_t __cf_cpu_printf(cf::abi::cpu::Thread *Self,
                        const cf::abi::cpu::Site *Where, const char *Format,
                        const char *Arguments);
void *__cf_cpu_malloc(cf::abi::cpu::Thread *Self, uint64_t Bytes);
void __cf_cpu_free(cf::abi::cpu::Thread *Self, const cf::abi::cpu::Site *Where,
                   void *Pointer);

/// Nanoseconds. The clock registers count these too, like a 1 GHz chip's.
uint64_t __cf_cpu_clock();

double __cf_cpu_rounded(cf::abi::cpu::RoundedOp Op, cf::abi::cpu::Rounding Mode,
                        double A, double B, double C);
}

/// Lowered code reaches those functions through this table. A process can hold
/// a copy of the engine in each library, and only one of them runs kernels.
struct cf::abi::cpu::Services {
  decltype(&__cf_cpu_barrier) Barrier = __cf_cpu_barrier;
  decltype(&__cf_cpu_arrive) Arrive = __cf_cpu_arrive;
  decltype(&__cf_cpu_collective) Collective = __cf_cpu_collective;
  decltype(&__cf_cpu_step) Step = __cf_cpu_step;
  decltype(&__cf_cpu_poll) Poll = __cf_cpu_poll;
  decltype(&__cf_cpu_mbarrier) MemoryBarrier = __cf_cpu_mbarrier;
  decltype(&__cf_cpu_stop) Stop = __cf_cpu_stop;
  decltype(&__cf_cpu_assert) Assert = __cf_cpu_assert;
  decltype(&__cf_cpu_printf) Printf = __cf_cpu_printf;
  decltype(&__cf_cpu_malloc) Malloc = __cf_cpu_malloc;
  decltype(&__cf_cpu_free) Free = __cf_cpu_free;
  decltype(&__cf_cpu_clock) Clock = __cf_cpu_clock;
  decltype(&__cf_cpu_rounded) Rounded = __cf_cpu_rounded;
};
