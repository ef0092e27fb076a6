// The contract between the code that the plugin generates and the runtime.
//
// For a kernel `k` of the translation unit, or "unit", `u`, a device image
// holds the untouched `k`, and two twins that take k's parameters and then one
// LaunchArgs by value:
//
//   __cf_count_u_k   counts
//   __cf_trace_u_k   counts, keeps the middle CTA and its middle warp in shards
//                    of their own, and can trace that warp
//
// With a user's probe, both have its hooks, and so does a third:
//
//   __cf_probing_u_k counts only what the hooks ask for
//
// Each unit with kernels also holds its listing and a collector.
//
// This header is also compiled for the device, with no standard library.

#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cf::abi {

/// Changes whenever objects built before the change would be misread after it.
inline constexpr uint32_t Version = 5;

//===--- Device symbols ---------------------------------------------------===//

/// Followed by UnitRecord::Id, `_` and the kernel's name in the PTX. Units that
/// share a template's instance each have twins of it that fit their listing.
inline constexpr const char *CountTwinPrefix = "__cf_count_";
inline constexpr const char *TraceTwinPrefix = "__cf_trace_";
inline constexpr const char *ProbingTwinPrefix = "__cf_probing_";

/// Copies of the first two with a higher limit of registers, which machine code
/// has where the hooks would not fit in the kernel's.
inline constexpr const char *RoomyCountTwinPrefix = "__cf_roomycount_";
inline constexpr const char *RoomyTraceTwinPrefix = "__cf_roomytrace_";

/// A comment in a twin's PTX, before the registers that the hooks of one of its
/// bodies take.
inline constexpr const char *HookRegistersNote = "// cf.registers ";

/// In a unit's PTX, all before this line is what plain clang wrote.
inline constexpr const char *EndOfPlainPtx = "// The rest is Counterflow's.\n";

/// Followed by UnitRecord::Id. A global array: a uint64_t byte count, then
/// that many bytes for profile::decodeListing. It lives in the device image so
/// that it always describes the architecture that the driver chose to load.
inline constexpr const char *ListingPrefix = "__cf_listing_";

/// Followed by Version, `_` and UnitRecord::Id. A global byte, which stands in
/// for the unit's record where a program loads the device image by itself.
inline constexpr const char *VersionPrefix = "__cf_version_";

/// That variable has this size instead in machine code whose hooks have lost
/// their yields (rewrite/sass/Yields.h), as those that the driver compiles have
/// not.
inline constexpr uint32_t VersionBytesWithoutYields = 2;

/// Followed by UnitRecord::Id. A global array of the addresses that the
/// listing's FunctionTexts refer to, if they refer to any
/// (profile/model/FunctionText.h).
inline constexpr const char *SymbolsPrefix = "__cf_symbols_";

/// Followed by UnitRecord::Id. A kernel that takes one LaunchArgs and publishes
/// a slot. It needs a warp for each word of the result, or one CTA for an
/// EarlierSlot. From sm_90, it may be
/// launched as a programmatic dependent.
inline constexpr const char *CollectorPrefix = "__cf_collect_";
inline constexpr uint32_t CollectorThreads = 256;

//===--- Counts -----------------------------------------------------------===//
//
// A slot is device memory: SlotHeaderWords words, then Shards shards of
// ShardWords words. Threads add to the shard of their SM.
//
// To publish a slot is to bring its counts into pinned host memory, which
// outlives a device fault. There are three ways:
//
// - The last thread of a small launch sums the shards, and leaves them zero.
// - The collector, which the runtime queues right behind the twin, does so.
// - In a relay, the twin notes when it ends in the word behind its counters.
//   The stream's next twin, or else the collector, copies the slot as it starts
//   and leaves it as it is. The host keeps what such a slot held before.
//
// A fault stops its own SM at once, and the others only much later. So all the
// CTAs that start on SM 0 make that copy, and run nothing of the program's
// until they have. So does the first CTA, for a grid that leaves SM 0 out.

inline constexpr uint32_t SlotHeaderWords = 16;
inline constexpr uint32_t SlotStartTime = 0;
inline constexpr uint32_t SlotFinishedThreads = 1;

/// Counter 0 of every kernel: calls through a pointer that led outside the
/// listing. Unless it is zero, the launch's counts are incomplete.
inline constexpr uint32_t EscapeCounter = 0;

/// The trace twin's shards: the middle warp, the rest of the middle CTA, and
/// then the shards that the count twin has too.
inline constexpr uint32_t MiddleWarpShard = 0;
inline constexpr uint32_t MiddleCtaShard = 1;
inline constexpr uint32_t SampleShards = 2;
inline constexpr uint32_t MostSmShards = 64;
/// Shards that lie closer than this share the units that make atomic updates,
/// which then set the pace of a kernel with short threads.
inline constexpr uint32_t SpreadShardWords = 128;
inline constexpr uint32_t MostShards = SampleShards + MostSmShards;

/// A result is the duration in nanoseconds, then the counters. The host fills
/// it with Unpublished; the words arrive in any order.
inline constexpr uint32_t ResultHeaderWords = 1;
inline constexpr uint64_t Unpublished = ~uint64_t{0};

/// A relay's result is the start time, an unused word, and then so many words
/// of each shard. Its shards are SpreadShardWords apart.
inline constexpr uint32_t RelayHeaderWords = 2;

constexpr uint32_t relayedWords(uint32_t Counters) {
  return 2U << (31 - __builtin_clz(Counters));
}

/// Who publishes a launch's slot.
enum class Publisher : uint32_t { Collector, LastThread, Relay };

/// Addresses are the device's.
struct LaunchArgs {
  /// A traced launch has 32 TraceLanes right before it, with any content.
  uint64_t Slot;
  Publisher PublishedBy;
  /// The least blockIdx.x with anything to do at its end, if all CTAs take
  /// about as long: none, all, or in a relay the last, which notes the time.
  uint32_t FirstEndingCta;
  /// The CTAs from this one on start too late to have a part in a relay. At
  /// least 1.
  uint32_t EarlyCtas;
  uint32_t ShardWords;
  /// A thread's shard is its SM's number & ShardMask, after any SampleShards.
  uint8_t ShardMask;
  /// Each shard of EarlierSlot has 2 to this power pairs of words to copy, and
  /// all of them have EarlierPairs.
  uint8_t EarlierPairBits;
  uint16_t EarlierPairs;
  /// All shards, SampleShards included.
  uint16_t Shards;
  /// How many of the first shards make the result; the others are discarded.
  uint16_t SummedShards;
  /// The slot to publish at the start, or 0.
  uint64_t EarlierSlot;
  /// For EarlierSlot if there is one, and else for Slot.
  uint64_t Result;
  /// profile::Kernel::CounterCount.
  uint32_t Counters;
  /// Names the launch in TraceChunkHeader::Owner, and its grant of chunks. 0
  /// asks for no trace.
  uint32_t TraceTag;
  union {
    /// A TraceClaims in device memory, zero when first used.
    uint64_t TraceClaims;
    /// For a twin in machine code: the program's bank of `__constant__` data.
    uint64_t ProgramConstants;
  };
  union {
    /// The TraceBuffer that goes with it, in pinned host memory.
    uint64_t TraceBuffer;
    /// For a twin in machine code: rewrite::ProbeImage::State.
    uint64_t ProbeState;
    /// For one that streams instead: a RingControl.
    uint64_t Ring;
  };
};
static_assert(sizeof(LaunchArgs) == 72, "the manual gives this size");

//===--- Traces -----------------------------------------------------------===//
//
// When the traced warp reaches a trace point, its lowest active lane appends a
// record to that lane's own chunk. Lanes therefore never wait for each other,
// and the host restores the warp's order from the clock in each record.
//
// A lane claims chunk C by raising Claimed[C] from Released[C]. To release a
// chunk, the host zeroes its header and records and then raises Released[C].
// A chunk is complete once it is sealed and that many records are nonzero, or
// once it holds the lane's TraceEnd. A lane that exits writes none, and its
// chunk ends at its first zero. While no chunk is free the whole warp stalls,
// as it would for a slow load.
//
// A claim reads the host's memory, which can take as long as a short kernel. So
// while it has any left, the host grants a launch the first chunk of each lane,
// and a lane that has filled a chunk first tries to claim a long one.

inline constexpr uint32_t TraceChunks = 5120;
inline constexpr uint32_t TraceChunkRecords = 256;

/// Below LongTraceChunksEnd, so many chunks in a row serve as one, under the
/// number of the first.
inline constexpr uint32_t LongTraceChunk = 8;
inline constexpr uint32_t LongTraceChunksEnd = 1024;

constexpr uint32_t recordsIn(uint32_t Chunk) {
  return TraceChunkRecords * (Chunk < LongTraceChunksEnd ? LongTraceChunk : 1);
}

/// The chunks below this are for claims, and the others for grants.
inline constexpr uint32_t ClaimedTraceChunks = 3072;

/// The chunk to try for a number that is drawn from TraceClaims::NextChunk.
constexpr uint32_t chunkFor(uint32_t Ticket, bool IsLong) {
  return IsLong ? Ticket * LongTraceChunk % LongTraceChunksEnd
                : LongTraceChunksEnd +
                      (Ticket % (ClaimedTraceChunks - LongTraceChunksEnd));
}

inline constexpr uint32_t TraceGrantChunks = 32;
inline constexpr uint32_t TraceGrants =
    (TraceChunks - ClaimedTraceChunks) / TraceGrantChunks;

/// A launch's tag modulo this is the number of its grant, or TraceGrants.
inline constexpr uint32_t TraceTagStep = 2 * TraceGrants;

constexpr uint32_t grantOf(uint32_t Tag) { return Tag % TraceTagStep; }

constexpr bool hasGrant(uint32_t Tag) { return grantOf(Tag) != TraceGrants; }

constexpr uint32_t grantedChunk(uint32_t Tag, uint32_t Lane) {
  return ClaimedTraceChunks + (grantOf(Tag) * TraceGrantChunks) + Lane;
}

/// A record has the trace point + 1, and 40 bits of the SM's clock around it,
/// which takes one instruction to put together.
inline constexpr uint32_t TracePointBits = 24;

constexpr uint64_t traceRecord(uint64_t Clock, uint32_t Point) {
  const uint32_t High =
      (static_cast<uint32_t>(Clock >> 32) << TracePointBits) + Point;
  return uint64_t{High} << 32 | static_cast<uint32_t>(Clock);
}

constexpr uint32_t pointOf(uint64_t Record) {
  return (Record >> 32) % (1U << TracePointBits);
}

constexpr uint64_t clockOf(uint64_t Record) {
  return Record >> (32 + TracePointBits) << 32 | static_cast<uint32_t>(Record);
}

/// In place of a point + 1, this says that the next few records of the chunk
/// are a loop. In place of the clock stand its trips, which saturate, above its
/// number of records.
inline constexpr uint32_t TraceLoop = (1U << TracePointBits) - 1;
inline constexpr uint32_t TraceLoopLengthBits = 4;
inline constexpr uint64_t MostTraceLoopTrips =
    ~uint64_t{0} >> (TracePointBits + TraceLoopLengthBits);

/// In place of a point + 1, this says that the clock's place holds the lanes
/// that issue the next point or loop. Only a function that may recurse tells.
inline constexpr uint32_t TraceActiveLanes = TraceLoop - 1;
/// In place of a point + 1, this is a lane's last record.
inline constexpr uint32_t TraceEnd = TraceActiveLanes - 1;
inline constexpr uint32_t MostTracePoints = TraceEnd - 1;

struct TraceChunkHeader {
  /// TraceTag << 32 | chunks that the lane claimed before << 5 | lane.
  uint64_t Owner;
  /// The SM's whole clock when the chunk was claimed; never 0.
  uint64_t Clock;
  /// The number of records + 1, once the lane has moved on to another chunk.
  uint64_t Seal;
};

/// So many launches in a row have a word of TraceBuffer::Unwanted each.
inline constexpr uint32_t UnwantedTraces = 1024;

constexpr uint32_t unwantedWordOf(uint32_t Tag) {
  return Tag / TraceTagStep % UnwantedTraces;
}

inline constexpr uint64_t TraceTimeoutNs = 10'000'000'000;

/// Aligned like a long chunk, and zero when first used.
struct TraceBuffer {
  uint64_t Records[TraceChunks * TraceChunkRecords];
  TraceChunkHeader Headers[TraceChunks];
  uint32_t Released[TraceChunks];
  /// The host puts a launch's tag here, and its lanes stop recording when they
  /// next need a chunk.
  uint32_t Unwanted[UnwantedTraces];
  /// Set by a lane that found no chunk for TraceTimeoutNs. It stops all lanes.
  uint64_t HasTimedOut;
};

struct TraceClaims {
  uint32_t Claimed[ClaimedTraceChunks];
  /// For short chunks, and for long ones.
  uint32_t NextChunk[2];
};

/// What a traced lane keeps in memory, so that callees can reach it.
struct TraceLane {
  uint64_t Cursor;
  uint64_t NextOwner;
  uint64_t Claims;
  uint64_t Buffer;
  uint64_t Scratch;
};

//===--- Relocatable device code ------------------------------------------===//
//
// Twins call a function of another unit through its entries, which take the
// function's parameters, then the thread's shard, in a trace also its lane, and
// seven unused bytes. An entry applies its unit's shifts
// (profile/model/Linking.h).

/// Followed by `count_` or `trace_`, and the function's name. Each unit that
/// calls one also defines it weakly, in case another compiler built the callee.
inline constexpr const char *EntryPrefix = "__cf_enter_";

/// Followed by UnitRecord::Id. A UnitLink, which the runtime fills in, then a
/// LinkTarget for each function whose address the unit takes, and a zero word.
inline constexpr const char *LinkPrefix = "__cf_link_";

struct UnitLink {
  /// 0 while the runtime knows nothing of the unit.
  uint32_t CounterShift;
  uint32_t PointShift;
  /// The addresses of the module's first UnitLink, and of the next or 0.
  uint64_t First;
  uint64_t Next;
};

/// The linker would prefer a caller's stand-in to the entry of a weak function,
/// such as a template's instance. The stand-in finds that among the targets,
/// where a hash of its name serves as both Function and Signature.
struct LinkTarget {
  uint64_t Function;
  uint64_t Signature;
  /// For counting, and for tracing.
  uint64_t Entries[2];
};

//===--- Registration -----------------------------------------------------===//

struct KernelRecord {
  /// What the program passes to cudaLaunchKernel.
  const void *Handle;
  /// The kernel's name in the PTX.
  const char *Name;
  /// The one line of the user's in this unit that can lead to its launch. The
  /// line is 0 if there is none, or more than one.
  const char *SiteFile = "";
  uint32_t SiteLine = 0;
};

struct UnitRecord {
  uint32_t AbiVersion;
  uint32_t KernelCount;
  const KernelRecord *Kernels;
  /// Tells this unit's device symbols from those of other units.
  const char *Id;
};

} // namespace cf::abi

/// The host pass calls these for each unit that has kernels or is relocatable:
/// the first before the program's own constructors, the second after its
/// destructors or when its library is unloaded.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __cf_register_unit(const cf::abi::UnitRecord *Unit);
extern "C" void __cf_unregister_unit(const cf::abi::UnitRecord *Unit);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
