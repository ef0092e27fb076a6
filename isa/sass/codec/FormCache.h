// Keeps learnt forms between runs, in a file for each architecture and
// nvdisasm. It only saves time: a file that is missing, damaged or cannot be
// written changes no result.

#pragma once

#include "isa/sass/codec/Disassembler.h"
#include "isa/sass/codec/Form.h"

#include <map>

namespace cf::sass {

/// By Instruction::form. Rarely, one spelling has several encodings.
using FormTable = std::multimap<std::string, Form, std::less<>>;

/// What a new cache starts with: the forms that the hooks need.
FormTable shippedForms(uint32_t Architecture);

class FormCache {
public:
  explicit FormCache(const Disassembler &Tool);

  [[nodiscard]] FormTable load() const;
  /// Replaces the file in one step, so that others read the old or the new.
  void store(const FormTable &Forms) const;

private:
  uint32_t Architecture;
  /// Empty if the user has no folder for caches.
  std::string Path;
};

} // namespace cf::sass
