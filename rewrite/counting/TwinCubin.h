// Makes a module of its own for a twin. Its kernel takes one more parameter,
// and uses the variables of the program's module in place of copies.

#pragma once

#include "rewrite/counting/KernelCode.h"
#include "rewrite/cubin/Assembly.h"
#include "rewrite/plan/MachineTwin.h"

namespace cf::rewrite {

/// Where in the constant bank 0 the twin's own parameter will lie. Throws
/// Refusal.
uint32_t placeOfParameter(const cubin::CubinEditor &File,
                          const cubin::CubinEditor::Function &Kernel);

/// Whole is the program's cubin. Throws Refusal if the code may load the
/// address of a function from it, which would be another in the twin's module.
void checkAddressTable(const cubin::CubinEditor &Whole, const KernelCode &Code);

/// Makes the addresses of `__constant__` variables those of the program's, and
/// notes whether the code reads its own copies.
void shareConstants(const cubin::CubinEditor &File, const KernelCode &Code,
                    std::span<EditedFunction> Woven, sass::Assembler &Tool,
                    MachineTwin &Twin);

/// Cubin is the excerpt with the woven code. Sets the twin's cubin and
/// addresses. Throws Refusal.
void makeTwinCubin(const std::string &Cubin, const KernelCode &Code,
                   uint32_t SpillBytes, MachineTwin &Twin);

} // namespace cf::rewrite
