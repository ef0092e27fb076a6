// What the twins of kernels and of their callees have in common: names,
// attributes, variables, and the state that a call hands on.

#pragma once

#include "passes/twins/HookLibrary.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace cf::passes::twins {

enum class TwinKind : uint8_t { Count, Trace };

std::string twinName(TwinKind Kind, const llvm::Twine &Name);

llvm::FunctionType *appendParameters(const llvm::FunctionType &Old,
                                     llvm::ArrayRef<llvm::Type *> Extra);

/// The types of the shard and, for a tracing twin, of the lane.
llvm::SmallVector<llvm::Type *> stateTypes(llvm::LLVMContext &Context,
                                           TwinKind Kind);

/// A function like Original, named for its kind of twin, with more parameters
/// after its own and no body yet.
llvm::Function *declareTwin(llvm::Function &Original, TwinKind Kind,
                            llvm::ArrayRef<llvm::Type *> Extra);

/// Copies Original's body and attributes, markers included.
void copyBody(const llvm::Function &Original, llvm::Function &Twin);

/// Keeps how values are passed, and drops promises that a twin breaks, such as
/// touching no memory.
llvm::AttributeList twinAttributes(llvm::LLVMContext &Context,
                                   llvm::AttributeList Original);

/// Ends the builder's block by calling Callee and returning its result. Values
/// are passed as the function that holds the block takes them.
llvm::CallInst *forwardCall(llvm::IRBuilderBase &Builder,
                            llvm::FunctionCallee Callee,
                            llvm::ArrayRef<llvm::Value *> Arguments);

/// As forwardCall, for a callee that has no twin. The arguments are followed by
/// the shard, in which the escape is counted, and in a trace by the lane, which
/// stops recording.
llvm::CallInst *escapeTo(llvm::IRBuilderBase &Builder,
                         llvm::FunctionCallee Callee,
                         llvm::ArrayRef<llvm::Value *> ArgumentsAndState,
                         TwinKind Kind, const HookLibrary &Hooks);

/// Variables for a pass's own state. They start as stack slots, and are made
/// SSA values without touching any slot of the program's.
class Variables {
public:
  explicit Variables(llvm::Function &F) : F(F) {}

  /// Adds an integer variable that starts as zero.
  llvm::AllocaInst *add(unsigned Bits, const llvm::Twine &Name) {
    llvm::IRBuilder<> Builder(&F.getEntryBlock().front());
    Slots.push_back(
        Builder.CreateAlloca(Builder.getIntNTy(Bits), nullptr, Name));
    Builder.CreateStore(Builder.getIntN(Bits, 0), Slots.back());
    return Slots.back();
  }

  static llvm::Value *read(llvm::IRBuilderBase &Builder,
                           llvm::AllocaInst *Slot) {
    return Builder.CreateLoad(Slot->getAllocatedType(), Slot);
  }

  void promote() {
    llvm::DominatorTree Dominators(F);
    llvm::PromoteMemToReg(Slots, Dominators);
  }

private:
  llvm::Function &F;
  llvm::SmallVector<llvm::AllocaInst *> Slots;
};

inline size_t loopsIn(const llvm::Function &F) {
  using Block = const llvm::BasicBlock *;
  llvm::SmallVector<std::pair<Block, Block>> BackEdges;
  llvm::FindFunctionBackedges(F, BackEdges);
  return BackEdges.size();
}

inline llvm::SmallVector<llvm::ReturnInst *> returnsOf(llvm::Function &F) {
  llvm::SmallVector<llvm::ReturnInst *> Returns;
  for (llvm::BasicBlock &Block : F)
    if (auto *Return = llvm::dyn_cast<llvm::ReturnInst>(Block.getTerminator()))
      Returns.push_back(Return);
  return Returns;
}

} // namespace cf::passes::twins
