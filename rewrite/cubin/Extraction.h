// Turns a cubin's code into functions that can be edited: every offset into the
// code becomes a label, and every relocation a name.

#pragma once

#include "isa/cubin/CubinEditor.h"
#include "isa/sass/Function.h"
#include "isa/sass/codec/Assembler.h"

namespace cf::rewrite {

/// In a function, before or after an edit.
inline constexpr size_t MostInstructions = 1 << 20;

/// Starts a label that stands for a LEPC's own address, and so must stay on it.
inline constexpr std::string_view CounterLabelPrefix = ".L_pc";

struct StoredFunction {
  struct Relocation {
    cubin::CubinEditor::Relocation Is;
    /// The operand that shows it, if any does.
    std::optional<size_t> Operand;
  };

  cubin::CubinEditor::Function Of;
  sass::Function Code;
  std::vector<sass::Word> Words;
  /// By the index of their line.
  std::multimap<uint32_t, Relocation> Relocations;
  /// By index, why each line that is raw is so.
  std::map<uint32_t, std::string> WhyRaw;
  /// Why its instructions must stay where they are, if they must.
  std::string WhyFixed;
};

/// Splits a list into runs that are each worth a call of nvdisasm, and small
/// enough to be held at once.
std::vector<std::span<const cubin::CubinEditor::Function>>
inBatches(const cubin::CubinEditor &File,
          std::span<const cubin::CubinEditor::Function> All);

/// What must be able to change. Lines that need not are left raw, which spares
/// learning their forms.
enum class Editable : bool { Offsets, All };

/// Each line that is not raw has been assembled from its text, to the very same
/// bits. Throws Error.
std::vector<StoredFunction>
extract(const cubin::CubinEditor &File,
        std::span<const cubin::CubinEditor::Function> Wanted,
        sass::Assembler &Tool, Editable What = Editable::All);

} // namespace cf::rewrite
