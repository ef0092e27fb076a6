// Each pass here takes a module as clang's front end left it. Those that take M
// run on both sides of a compilation, and the others only on the host's.

#pragma once

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace cf::passes {

void declareLaunchedKernels(llvm::Module &M);
void dropHostCalls(llvm::Module &M);
void localizeSharedAddresses(llvm::Module &M);
void joinRenamedStatics(llvm::Module &M);
void lowerKernelAttributes(llvm::Module &M);
void lowerTextureReferences(llvm::Module &M);
void lowerManagedVariables(llvm::Module &M);
void skipUnconfiguredLaunches(llvm::Module &Host);
void renameImage(llvm::Module &Host, llvm::StringRef Unit);
void registerUnit(llvm::Module &Host);

// These two take an optimised module.
void keepParametersInPlace(llvm::Module &M);
/// The machine to use in the place of Chip; null unless a family was asked for.
std::unique_ptr<llvm::TargetMachine>
targetFamily(llvm::Module &M, const llvm::TargetMachine &Chip);

/// Remembers the path of each file; that of a system header is empty.
using UserPaths = llvm::DenseMap<const llvm::DIFile *, std::string>;

/// Returns a path and a line. The line is 0 unless exactly one line leads to
/// the kernel's handle, through any functions of system headers.
std::pair<std::string, uint32_t> findLaunchSite(const llvm::Value &Handle,
                                                UserPaths &Paths);

} // namespace cf::passes
