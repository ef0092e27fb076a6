// Turns words into instructions, by running nvdisasm on them.

#pragma once

#include "isa/sass/Instruction.h"
#include "isa/sass/Word.h"

#include <span>

namespace cf::sass {

class Disassembler {
public:
  static constexpr uint32_t OldestArchitecture = 75;

  /// Tool is the path of nvdisasm, and Architecture is 90 for sm_90 and sm_90a.
  Disassembler(std::string Tool, uint32_t Architecture);

  /// Nothing for a word that is no instruction. Branches give their targets as
  /// offsets from the first word. A call takes 0.3 s and then 15 us a word, so
  /// ask for much at once. Throws Error if nvdisasm fails.
  [[nodiscard]] std::vector<std::optional<Instruction>>
  decode(std::span<const Word> Words) const;

  [[nodiscard]] const std::string &tool() const { return Tool; }
  [[nodiscard]] uint32_t architecture() const { return Architecture; }

private:
  void decodePiece(std::span<const Word> All, size_t First, size_t Count,
                   std::span<std::optional<Instruction>> Results) const;

  std::string Tool;
  uint32_t Architecture;
};

/// Where a global access of sm_8x holds Instruction::Descriptor, in six bits.
std::optional<unsigned> descriptorBit(const Instruction &I,
                                      uint32_t Architecture);

} // namespace cf::sass
