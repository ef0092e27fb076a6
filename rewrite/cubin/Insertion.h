// Puts the functions of a text into one cubin.

#pragma once

#include "isa/sass/codec/Assembler.h"
#include "rewrite/cubin/Assembly.h"
#include "rewrite/cubin/Text.h"

namespace cf::rewrite {

struct Inserted {
  struct Change {
    std::string Name;
    /// Before and after.
    size_t Instructions[2] = {};
    std::optional<uint32_t> Registers[2] = {};
  };

  /// Empty if no function has changed.
  std::string Bytes;
  std::vector<Change> Changes;
  /// Kernels that are no longer counted.
  std::vector<std::string> Uncounted;
};

/// Each text must name another function of the cubin. The result counts only if
/// no error was added. Throws Error for a damaged cubin.
Inserted insert(const std::string &Cubin, std::span<const FunctionText> Texts,
                sass::Assembler &Tool, bool NotesBankConflicts,
                Messages &Problems);

/// The same for functions that have been assembled.
Inserted insert(const std::string &Cubin,
                std::span<const EditedFunction> Edited, Messages &Problems);

} // namespace cf::rewrite
