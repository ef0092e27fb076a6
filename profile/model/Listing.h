// What the compiler knows about one translation unit: its untouched PTX, source
// positions and call graph, and how counters and trace points relate to them.

#pragma once

#include "isa/ptx/Instruction.h"
#include "profile/model/FlowGraph.h"
#include "profile/model/FunctionText.h"
#include "profile/model/Probe.h"

#include <span>

namespace cf::profile {

using ptx::Instruction;
using ptx::Measure;

struct SourceFile {
  /// Absolute, where the compiler knew the folder.
  std::string Path;
  /// Empty until the file is found (SourceFiles.h). Hash identifies the text,
  /// so filling it in changes no listing.
  mutable std::string Text;
  /// A header of the compiler, the toolkit or the system.
  bool IsSystem = false;
  /// The hash and size of Text. 0 for system headers, and for files that the
  /// compiler could not read again.
  uint64_t Hash = 0;
  uint64_t Bytes = 0;

  bool operator==(const SourceFile &Other) const {
    return Path == Other.Path && IsSystem == Other.IsSystem &&
           (Hash == Other.Hash || (!Text.empty() && Text == Other.Text));
  }
};

/// Listing::Positions[0] stands for "no position"; its fields mean nothing.
struct SourcePosition {
  uint32_t File = 0;
  uint32_t Line = 0;
  uint32_t Column = 0;
  /// An index into Listing::SourceFunctions: the function that holds the line.
  uint32_t Function = 0;
  /// The position of the call that this was inlined into: a lower index, or 0.
  uint32_t InlinedAt = 0;

  bool operator==(const SourcePosition &) const = default;
};

/// A straight run of PTX. It also ends at an `exit`, and at a call inside which
/// a thread can exit, since not every thread reaches what follows those.
struct Block {
  /// Unique in its function: `entry`, `if.end`.
  std::string Label;
  std::vector<Instruction> Instructions;
  /// Blocks of the same function; a conditional branch's target comes first.
  std::vector<uint32_t> Successors;
  /// The block's count is the sum of the flow into these nodes.
  std::vector<uint32_t> FlowNodes;

  bool operator==(const Block &) const = default;
};

/// A counter that sums a measure (Tallies.h). It serves the function's
/// instructions that have the opcode and the position of the one named here.
struct Tally {
  uint32_t Block = 0;
  uint32_t Line = 0;
  Measure Of = Measure::Runs;
  uint32_t Counter = 0;

  bool operator==(const Tally &) const = default;
};

struct Function {
  /// As in the PTX.
  std::string Name;
  std::vector<Block> Blocks;
  /// Indices into Listing::Functions; all candidates of an indirect call.
  std::vector<uint32_t> Callees;
  FlowGraph Flow;
  FunctionText Text = {};
  std::vector<Tally> Tallies = {};
  std::vector<ProbeSite> Sites = {};

  bool operator==(const Function &) const = default;
};

/// The instructions [First, End) of a block: all of it, unless a call to a
/// listed function cuts it. A point with First > 0 follows a return.
struct TracePoint {
  uint32_t Function = 0;
  uint32_t Block = 0;
  uint32_t First = 0;
  uint32_t End = 0;

  bool operator==(const TracePoint &) const = default;
};

struct Kernel {
  /// As in the PTX.
  std::string Name;
  /// Why the kernel has no twins and runs untouched; empty if it has them.
  std::string Refusal;
  /// Indices into Listing::Functions: itself, then all that it can reach. A
  /// launch's block counts come in this order.
  std::vector<uint32_t> Functions;
  /// The length of a launch's counters; some of them may be unused.
  uint32_t CounterCount = 0;
  uint32_t ParameterCount = 0;
  /// The kernel can recurse or call through a pointer, so its stack is sized by
  /// the device's limit alone. A twin's frames are larger than the original's.
  bool HasUnboundedStack = false;
  /// Threads can end at an `exit` instruction. They then take no part in
  /// finding the last thread, so its twins cannot publish themselves.
  bool NeedsCollector = false;

  bool operator==(const Kernel &) const = default;
};

/// How a unit of relocatable device code meets the others (Linking.h). A
/// signature is a hash of the sizes of a function's result and parameters.
struct Linkage {
  struct Node {
    /// The functions that it calls and that other units define.
    std::vector<std::string> Imports;
    /// The signatures of its calls through pointers.
    std::vector<uint64_t> PointerCalls;
    bool IsExported = false;
    /// Other units then call it through a pointer (abi::LinkTarget).
    bool IsWeak = false;
    /// A thread can end in it, or in what it calls within the unit.
    bool CanExit = false;

    bool operator==(const Node &) const = default;
  };

  /// A function whose address the unit takes.
  struct Target {
    uint64_t Signature = 0;
    /// If this is empty, Function is an index into Listing::Functions.
    std::string Import;
    uint32_t Function = 0;

    bool operator==(const Target &) const = default;
  };

  /// One for each function; none unless the unit is relocatable.
  std::vector<Node> Nodes;
  std::vector<Target> Targets;
  /// Functions other than kernels use no counter at or past this one.
  uint32_t SharedCounters = 0;

  bool operator==(const Linkage &) const = default;
};

struct Listing {
  /// The main source file.
  std::string Unit;
  /// The architecture that the PTX was made for: `sm_90`.
  std::string Target;
  std::vector<SourceFile> Files;
  /// Names of functions as the source spells them.
  std::vector<std::string> SourceFunctions;
  std::vector<SourcePosition> Positions;
  std::vector<Function> Functions;
  std::vector<TracePoint> TracePoints;
  std::vector<Kernel> Kernels;
  Linkage Links;
  /// The instructions are a cubin's, and it has one kernel and no trace points.
  /// A block's label is its offset in the section that Text.Unit names.
  bool IsMachineCode = false;
  /// Of the image that the program loaded, which tells kernels of one name
  /// apart in a run that only measures them. 0 if it is not read.
  uint64_t CodeHash = 0;
  Probe Probing;

  bool operator==(const Listing &) const = default;
};

/// The innermost of a position and its calls that is in no system header, or
/// else the position itself.
uint32_t usersPosition(const Listing &L, uint32_t Position);

/// `0x01c0`
std::string offsetLabel(uint64_t Offset);
/// That of a block of machine code.
uint32_t offsetOf(const Block &B);
/// How the refusal of a kernel from a closed library starts.
inline constexpr const char *ClosedCodeRefusal = "NVIDIA's ";
/// That of a kernel in machine code that runs untouched.
Listing refusedListing(std::string Kernel, std::string Reason);

/// Roots, then every function that they can call, each once and breadth first.
std::vector<uint32_t> withCallees(const Listing &L,
                                  std::span<const uint32_t> Roots);
/// Whether a chain of one or more calls leads from one function to another.
bool canCall(const Listing &L, uint32_t From, uint32_t To);

} // namespace cf::profile
