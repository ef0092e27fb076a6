// The box of a tensor map takes three loads and a division to find, on the way
// to a copy that a whole pipeline waits for. A map in a kernel's parameters or
// in constant memory cannot change, so its box is found once, outside all
// loops.

#pragma once

#include "passes/counters/AsmEditor.h"

#include "llvm/Analysis/LoopInfo.h"

#include <map>

namespace cf::passes {

class BoxSizes {
public:
  explicit BoxSizes(const llvm::LoopInfo &Loops) : Loops(Loops) {}

  /// The measure of Copy, a statement of Call, as an i32 that is there before
  /// Call. Null unless it is the box of such a map. Give a block's in order.
  llvm::Value *measure(llvm::CallInst &Call, const ptx::Instruction &Copy,
                       ptx::Measure Of);

private:
  const llvm::LoopInfo &Loops;
  /// By the loop or else the block, the map's place, and the measuring PTX.
  std::map<std::tuple<const void *, const llvm::Value *, int64_t, std::string>,
           llvm::Value *>
      Known;
};

} // namespace cf::passes
