// What a launch reserves for edited code: registers, barriers and the CTA's z.

#pragma once

#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// For each symbol, the functions that can call it, directly or not, apart from
/// itself.
class Callers {
public:
  Callers(std::string_view Bytes, const cubin::CubinEditor &File);
  [[nodiscard]] std::vector<cubin::CubinEditor::Function>
  of(uint32_t Symbol) const;

private:
  std::vector<std::vector<uint32_t>> Direct;
  std::map<uint32_t, cubin::CubinEditor::Function> Functions;
};

/// Changes the attributes of F, and raises those of its callers. Throws Error
/// if one of them could no longer be launched.
void reserveResources(
    cubin::CubinEditor &File, const EditedFunction &F,
    const std::vector<cubin::CubinEditor::Function> &CalledBy);

} // namespace cf::rewrite
