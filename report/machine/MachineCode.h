// The untouched kernels' machine code, and what was counted and measured of it.

#pragma once

#include "report/machine/Disassembly.h"
#include "report/machine/SassLines.h"

#include <memory>
#include <optional>

namespace cf::report {

/// A sum over machine instructions.
struct MachineCost {
  /// How often a warp issued one of them.
  uint64_t Warps = 0;
  /// The threads that were active then, and those of them whose guard held.
  uint64_t Threads = 0;
  uint64_t GuardedThreads = 0;
  /// Samples of warps that were stalled there, in all and by reason.
  uint64_t Samples = 0;
  std::map<std::string, uint64_t, std::less<>> Stalls;

  /// Takes a metric of profile/model/Measurements.h, and ignores any other.
  void add(std::string_view Metric, uint64_t Value);
  MachineCost &operator+=(const MachineCost &Other);

  /// With fewer, the shares of the reasons are mostly chance.
  [[nodiscard]] bool hasEnoughSamples() const { return Samples >= 200; }
  [[nodiscard]] std::optional<double> threadsPerWarp() const;
  /// The reason with the most samples, or nothing.
  [[nodiscard]] std::string_view topStall() const;
};

/// One cubin. Its tables are read, and nvdisasm is run, only when needed.
class CubinFile {
public:
  /// Throws FormatError.
  explicit CubinFile(std::string Content);

  [[nodiscard]] const cubin::Cubin &elf() const { return Elf; }
  /// Marks a function for disassembly. Returns its section, or 0 if it has none
  /// of its own.
  uint32_t useFunction(std::string_view Name);
  /// The function, or copy of one inside a kernel, that holds an offset.
  [[nodiscard]] std::string_view routineAt(uint32_t Section,
                                           uint64_t Offset) const;
  [[nodiscard]] bool hasLineTable() const {
    return !Elf.section(cubin::LineTable::SectionName).empty();
  }
  SassLines &lines();
  /// The text of the marked functions; empty if nvdisasm failed.
  const Disassembly &disassembly();
  /// Why nvdisasm failed, if it did.
  const std::optional<std::string> &whyNoDisassembly();

private:
  std::string Bytes;
  cubin::Cubin Elf;
  /// By name, the indices of the symbols that own a section.
  std::map<std::string_view, uint32_t> Owners;
  std::map<std::pair<uint32_t, uint64_t>, std::string_view> Routines;
  std::vector<uint32_t> Used;
  std::optional<SassLines> Lines;
  std::optional<Disassembly> Text;
  std::optional<std::string> Failure;
};

/// A kernel with all that is copied into it, or a function that it calls in
/// relocatable code.
struct MachineFunction {
  struct ListedInstruction {
    std::string_view Routine;
    PtxPlace From;
    SassText Text;
    const profile::Instruction *Counted = nullptr;
  };

  /// Null if the profile lacks the cubin.
  std::shared_ptr<CubinFile> Cubin;
  std::string Name;
  uint32_t Section = 0;
  /// By offset. Instructions with no figure are left out.
  std::map<uint32_t, MachineCost> Costs;
  /// By offset, if it was counted in machine code. It then needs no cubin.
  std::map<uint32_t, ListedInstruction> Listed = {};

  /// `Unit` may be null.
  [[nodiscard]] PtxPlace placeOf(uint32_t Offset,
                                 const profile::Listing *Unit) const;
  /// Why its instructions have no text, if they have none.
  [[nodiscard]] std::optional<std::string> whyNoText() const;
};

struct MachineInstruction {
  uint32_t Offset = 0;
  /// The symbol of the function, or of the copy of one, that holds it.
  std::string_view Routine;
  PtxPlace From;
  /// Never null, but empty where there is no disassembly or figure.
  const SassText *Text = nullptr;
  const MachineCost *Cost = nullptr;
  /// The listing's instruction: the PTX that it was made for, or itself.
  const profile::Instruction *Listed = nullptr;
};

/// In the order of their offsets, without the padding at the end. Without a
/// disassembly, only those that have figures are listed.
std::vector<MachineInstruction> listInstructions(const MachineFunction &F,
                                                 const profile::Listing *Unit);

} // namespace cf::report
