#include "passes/core/Annotations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace cf::passes {

std::vector<Annotation> takeAnnotations(Module &M, StringRef Prefix) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List)
    return {};
  std::vector<Annotation> Taken;
  SmallVector<Constant *> Others;
  // An entry is {subject, text, file, line, arguments}.
  for (Value *Operand : List->getInitializer()->operand_values()) {
    auto *Entry = cast<Constant>(Operand);
    auto *Subject =
        dyn_cast<GlobalValue>(Entry->getOperand(0)->stripPointerCasts());
    StringRef Name;
    if (!Subject || !getConstantStringInfo(Entry->getOperand(1), Name) ||
        !Name.consume_front(Prefix)) {
      Others.push_back(Entry);
      continue;
    }
    Taken.push_back({Subject, Name, {}});
    if (auto *Arguments = dyn_cast<GlobalVariable>(Entry->getOperand(4)))
      for (unsigned At = 0;
           Constant *Item =
               Arguments->getInitializer()->getAggregateElement(At);
           ++At)
        if (auto *Number = dyn_cast<ConstantInt>(Item))
          Taken.back().Numbers.push_back(Number->getZExtValue());
  }
  if (Others.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Others.front()->getType(), Others.size()), Others));
  return Taken;
}

} // namespace cf::passes
