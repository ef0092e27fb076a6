// Warp-level figures by kernel, line, block and access, each with its place in
// the source.

#pragma once

#include "report/model/SourceLines.h"

#include <map>
#include <optional>

namespace cf::report {

struct WarpWork {
  uint64_t WarpInstructions = 0;
  /// Only of the launches that have warp-level figures.
  uint64_t ThreadInstructions = 0;
  /// Issues of conditional branches in which the lanes parted.
  uint64_t Splits = 0;

  uint64_t Requests = 0;
  /// Of global and local memory.
  uint64_t Sectors = 0;
  uint64_t IdealSectors = 0;
  /// Of shared memory.
  uint64_t Wavefronts = 0;
  uint64_t IdealWavefronts = 0;

  void add(const profile::SiteFigures &Site);
  WarpWork &operator+=(const WarpWork &Other);
  /// Active lanes per instruction, out of 32.
  [[nodiscard]] std::optional<double> lanes() const;
};

WarpWork measureWarps(const KernelProfile &K);

/// The user's line of each instruction, in the order of
/// SiteFigures::Instruction.
std::vector<SourceLine> linesOfInstructions(const KernelProfile &K);

/// In that order too.
std::vector<uint32_t> positionsOfInstructions(const KernelProfile &K);

/// The lines that ran. They are the user's, as for LineCost::Users.
std::map<SourceLine, WarpWork> measureWarpLines(const KernelProfile &K);

/// One line's accesses of one kind to one space.
struct LineAccesses {
  SourceLine Where;
  /// Sum.Instruction is that of the first access.
  profile::SiteFigures Sum;
  /// False if the bytes of one access are unknown.
  bool HasBytes = true;
  /// The access with the most excess, and that excess.
  uint32_t WorstInstruction = 0;
  uint64_t WorstExcess = 0;
};

/// With ByCaller, each chain of inlined calls to a line has its own.
std::vector<LineAccesses> measureAccesses(const KernelProfile &K,
                                          bool ByCaller = false);

struct WarpBlock {
  const profile::Function *Function = nullptr;
  const profile::Block *Block = nullptr;
  /// An index into KernelProfile::Counts.
  size_t Position = 0;
  uint64_t Issues = 0;
  uint64_t Threads = 0;
  uint64_t Splits = 0;
  /// The instructions that lanes sat out because this block's branch split.
  double IdleLanes = 0;
  SourceLine First = {};
  /// The line of its branch.
  SourceLine Last = {};
  /// Numbered as for SiteFigures::Instruction.
  uint32_t LastInstruction = 0;
  /// The Position of the branch that took the lanes that this block lacks.
  std::optional<size_t> Blamed = {};

  [[nodiscard]] bool isBranch() const {
    return Block->Successors.size() > 1 || Splits != 0 ||
           (!Block->Successors.empty() && !Block->Instructions.empty() &&
            Block->Instructions.back().Opcode == "EXIT");
  }
};

/// All of the kernel's blocks, if it has figures.
std::vector<WarpBlock> measureWarpBlocks(const KernelProfile &K);

/// For each of those blocks: its IdleLanes, and what the lanes sat out in the
/// functions that the others called meanwhile.
std::vector<double> idleLanesWithCallees(const KernelProfile &K,
                                         const std::vector<WarpBlock> &Blocks);

} // namespace cf::report
