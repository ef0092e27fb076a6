// The steps from marked NVPTX IR to a host object, in the order they run.

#pragma once

#include "passes/cpu/core/LoweredFunction.h"

#include "llvm/ADT/SetVector.h"

#include <deque>

namespace cf::passes::cpu {

struct KernelPlan {
  std::string Name;
  LoweredFunction *Body = nullptr;
  /// The abi::cpu::Kernel::RunThreads; null if the kernel gets none.
  llvm::Function *Loop = nullptr;
  /// The abi::cpu::Kernel::ResumeThread; null if the kernel gets none.
  llvm::Function *Resumable = nullptr;
  /// The Loop has a copy for the vectoriser.
  bool IsWidened = false;
  /// The numbers of the kernel's entry in the unit's table.
  abi::cpu::Kernel Entry = {};
  std::vector<abi::cpu::Parameter> Parameters;
  std::string ArgumentMask;
};

struct VariablePlan {
  std::string Name;
  llvm::GlobalVariable *Storage = nullptr;
};

struct UnitPlan {
  UnitPlan(llvm::Module &M, const profile::Listing &Listing)
      : M(M), Listing(Listing), Lines(M, Listing) {}

  llvm::Module &M;
  const profile::Listing &Listing;
  SourceLines Lines;
  /// Other units may use this one's functions and variables.
  bool IsRelocatable = false;
  /// Other units may be handed pointers to this one's functions.
  bool TakesAddresses = false;
  /// The abi::cpu::Unit, which describeUnit fills in.
  llvm::GlobalVariable *Table = nullptr;
  /// The abi::cpu::UnitLink.
  llvm::GlobalVariable *Link = nullptr;
  std::deque<LoweredFunction> Functions;
  std::vector<KernelPlan> Kernels;
  std::vector<VariablePlan> Variables;
  uint32_t CounterCount = 0;
  /// A call through a pointer may lead to any function whose address is taken.
  llvm::DenseMap<llvm::Function *, llvm::SetVector<llvm::Function *>> Callees;

  /// The functions that F can call, itself first. Another unit's function
  /// appears as its declaration.
  llvm::SetVector<llvm::Function *> reachableFrom(llvm::Function &F) const;
};

/// Drops what no kernel can use, and gives the rest host names and signatures.
void adoptSymbols(UnitPlan &Unit, llvm::StringRef UnitId);

/// Makes ordinary instructions mean what they do on a GPU, also where the
/// language leaves that open.
void pinSemantics(LoweredFunction &Code);

void findCallees(UnitPlan &Unit);

/// Reports those of kernels whose clusters are known to have several CTAs.
void rejectClusterBarriers(UnitPlan &Unit);

/// Adds the steps that keep a warp together, and the polls that let other
/// threads run while one spins.
void addWaits(UnitPlan &Unit);
/// Whether a kernel's threads never wait for each other.
bool runsAlone(const UnitPlan &Unit, llvm::Function &Kernel);
/// Whether a kernel's threads wait only in its own body, where it can resume.
bool waitsOnlyInBody(const UnitPlan &Unit, llvm::Function &Kernel);

bool callsDeviceCode(const llvm::Instruction &I);
/// Adds the steps at which lanes meet, if Code is among Stepping, the functions
/// that can reach a step. Numbers all from First on; returns the next number.
uint32_t orderSteps(LoweredFunction &Code,
                    const llvm::SmallPtrSetImpl<const llvm::Value *> &Stepping,
                    uint32_t First);
/// The number for the step of a trace point's marker.
uint32_t orderOf(const llvm::Instruction &Marker);

/// Adds tests before the accesses that may be misaligned.
void testAlignment(UnitPlan &Unit);
/// Drops the tests that pass if the arguments have no bit of ArgumentMask.
void trustArguments(llvm::Function &F);

/// Lays out shared variables, and turns shared addresses into the host's.
void lowerSharedMemory(UnitPlan &Unit);

/// Builds the kernels' Loop or Resumable, and replaces all markers.
void lowerMarkers(UnitPlan &Unit);

bool canResumeAfter(const llvm::Instruction &I);
bool suitsResumption(const llvm::Function &Kernel);
/// Takes a copy of a kernel with the type of abi::cpu::Kernel::ResumeThread,
/// and returns its FrameBytes.
uint32_t makeResumable(llvm::Function &F);

void describeUnit(UnitPlan &Unit, llvm::StringRef UnitId, bool NeedsAvx2);

/// Whether this machine has all of x86-64-v3.
bool hostHasAvx2();
void emitObject(UnitPlan &Unit, bool UseAvx2, llvm::raw_pwrite_stream &Out);

} // namespace cf::passes::cpu
