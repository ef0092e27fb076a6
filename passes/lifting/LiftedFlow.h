// Cuts inline PTX at its labels and jumps, and makes those part of the IR:
//
//   asm "{ .reg .pred p;                  asm "mov.b32 at, $0;"
//     L: mbarrier.try_wait p, [$0];     L:
//        @!p bra L; }"                    asm "mbarrier.try_wait p, [at];"
//                                         %p = asm "mov.pred $0, p;"
//                                         br %p, label %rest, label %L
//
// The pieces pass their values on in PTX registers that the IR does not know
// of, so each has a side effect. Only late IR is lifted, never the plain code.

#pragma once

#include "llvm/IR/Instructions.h"
#include "llvm/Support/Error.h"

namespace cf::passes {

/// An asm statement, which may be gone, and the number of one of its labels and
/// jumps.
using InlinePlace = std::pair<const llvm::CallBase *, unsigned>;

struct LiftedFlow {
  /// A guarded jump or a jump table.
  struct Decision {
    InlinePlace Place;
    llvm::Instruction *Branch = nullptr;
    /// Its labels and then, if it has a guard, what follows it.
    llvm::SmallVector<const llvm::BasicBlock *, 2> Ways = {};
    /// Where a guarded `ret` leads.
    const llvm::BasicBlock *Return = nullptr;
  };

  std::vector<std::pair<InlinePlace, llvm::BasicBlock *>> Labels;
  std::vector<Decision> Decisions;
  /// Each block that was cut, and the one that now ends as it did.
  std::vector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>> Tails;
};

/// F then computes what it did, and on failure it is unchanged. See
/// core/Fusion.h for FusesEverywhere.
llvm::Expected<LiftedFlow> liftInlineFlow(llvm::Function &F,
                                          bool FusesEverywhere);

/// The memory accesses that the statement had before this piece of it.
unsigned accessesBefore(const llvm::CallBase &Piece);

/// I declares the registers of a function's pieces.
bool declaresForPieces(const llvm::Instruction &I);

/// Leaves one such declaration, at the start of a twin that may hold several
/// copies of a function.
void gatherDeclarations(llvm::Function &Twin);

} // namespace cf::passes
