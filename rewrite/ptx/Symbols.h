// What the names in a function's PTX become in its twin. The twin is a module
// of its own, yet it must work on the program's variables, and give function
// pointers the values that they have in the program:
//
//   mov.u64 %cf_s0, 139637976727552;
//   ld.global.b32 %r1, [%cf_s0+4];        was ld.const.b32 %r1, [Table+4];

#pragma once

#include "rewrite/ptx/TwinState.h"

#include <unordered_map>
#include <unordered_set>

namespace cf::rewrite {

class FunctionSymbols {
public:
  /// Adds to Twin.Declarations.
  FunctionSymbols(TwinState &Twin, const profile::Function &F);

  void declare(PtxText &Out) const;
  [[nodiscard]] std::string rename(std::string_view Operands) const;

  /// Writes the instruction. A call to listed code goes to its twin, and passes
  /// the thread's state on.
  void write(PtxText &Out, const profile::Instruction &I) const;

  [[nodiscard]] bool isRegister(std::string_view Name) const {
    return Name.starts_with('%') || Written.contains(Name);
  }
  [[nodiscard]] bool isPredicate(std::string_view Name) const {
    return Name.starts_with("%p") || Predicates.contains(Name);
  }
  /// The block that each entry leads to, of the jump table that ends Block.
  [[nodiscard]] std::vector<uint32_t> targetsOfTable(uint32_t Block) const;

private:
  void writeCall(PtxText &Out, const profile::Instruction &I) const;

  const TwinState &Twin;
  const profile::Function &F;
  std::unordered_map<std::string_view, uint32_t> Callees;
  std::unordered_map<std::string_view, std::string> NewNames;
  /// The addresses in %cf_s0, %cf_s1 and so on.
  std::vector<uint64_t> Values;
  std::unordered_set<std::string_view> Written;
  std::unordered_set<std::string_view> Predicates;
};

} // namespace cf::rewrite
