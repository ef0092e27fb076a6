// Where the instructions of edited functions have gone, and the tables of a
// cubin that must follow them.

#pragma once

#include "isa/cubin/CubinEditor.h"

namespace cf::cubin {

/// Of one section of code. All are offsets in bytes.
struct Moves {
  /// For each new instruction, the old one that it stands for, if any.
  std::vector<std::optional<uint32_t>> Origins;
  /// For each old instruction, and for the end, the new place of what starts or
  /// ends there.
  std::vector<uint32_t> Places;

  /// An offset outside the old code stays.
  [[nodiscard]] uint64_t place(uint64_t Old) const;
};
/// By section.
using MovesOfCubin = std::map<uint32_t, Moves>;

/// Changes the symbols, the debug information, and relocations that point into
/// the code, but not those of the moved sections themselves. Throws
/// FormatError.
void followMoves(CubinEditor &File, const MovesOfCubin &All);

/// Where a relocation points before followMoves: null if to no moved section.
struct Pointee {
  const Moves *In = nullptr;
  uint64_t Offset = 0;
};
Pointee pointeeOf(const CubinEditor &File, uint32_t Section,
                  const CubinEditor::Relocation &R, const MovesOfCubin &All);

/// The part of followMoves that writes a section of line programs anew. Returns
/// the new offset of each program, by its old one.
std::map<uint64_t, uint64_t> moveLines(CubinEditor &File, uint32_t Section,
                                       const MovesOfCubin &All);

} // namespace cf::cubin
