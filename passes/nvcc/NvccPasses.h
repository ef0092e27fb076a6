// The steps of this folder. Each that can return false does so if it has
// changed nothing.

#pragma once

#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace cf::passes::nvcc {

// Meaning.cpp
void convertAsPtxDoes(llvm::Module &M);
void markLegacyAtomics(llvm::Module &M);
void relaxLegacyAtomics(llvm::Module &M);

// MathBuiltins.cpp
void linkMathBuiltins(llvm::Module &M, llvm::StringRef Libdevice);

// PackedIntegers.cpp
void lowerPackedIntegers(llvm::Module &M);

// Spaces.cpp
void placeVariables(llvm::Module &M);
void markGlobalPointers(llvm::Module &M);

// Inlining.cpp
void internalizeFunctions(llvm::Module &M);
bool requestInlining(llvm::Function &F);
/// The instructions that I costs, for the limits on inlining and unrolling.
unsigned sizeOf(const llvm::Instruction &I);

// Aggregates.cpp
bool copyLocalsAsVectors(llvm::Function &F);
bool expandCopies(llvm::Function &F);
bool alignLocalArrays(llvm::Function &F);

// BitCounts.cpp
struct CountBits : llvm::PassInfoMixin<CountBits> {
  static llvm::PreservedAnalyses run(llvm::Loop &L,
                                     llvm::LoopAnalysisManager &Analyses,
                                     llvm::LoopStandardAnalysisResults &Known,
                                     llvm::LPMUpdater &Updater);
};

// Flags.cpp
bool packFlags(llvm::Function &F);

// Unrolling.cpp
bool noteSignedStrides(llvm::Function &F,
                       llvm::FunctionAnalysisManager &Analyses);
bool requestFullUnrolling(llvm::Loop &L, llvm::ScalarEvolution &Evolution);
bool unrollPartly(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
bool branchBackOnTrue(llvm::Function &F,
                      llvm::FunctionAnalysisManager &Analyses);

} // namespace cf::passes::nvcc
