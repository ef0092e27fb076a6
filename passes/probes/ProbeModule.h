// The probe that -cf-probe-ir names, with each hook as a function of late IR:
//
//   [4 x i32] @__cf_hook_f(ptr addrspace(1) %state, i32 %word0, ...)
//
// It takes probe::abi::ValuesEnd words, and returns those of the result.

#pragma once

#include "rewrite/probes/Declarations.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace cf::passes {

class ProbeModule {
public:
  struct Hook {
    const rewrite::ProbeHook *Declared = nullptr;
    /// The second is for a generic address.
    std::array<llvm::Function *, 2> Code = {};
    rewrite::ProbeWords Read = {};
    bool ChangesResult = false;
  };

  /// Stands for `__cf_add(i32 counter, i64 amount)`.
  static constexpr llvm::StringLiteral AddName = "__cf_add";

  /// Links the hooks into M, until the end of its life. Throws Error.
  ProbeModule(llvm::Module &M, llvm::TargetMachine &Target, bool IsForCpu);
  ~ProbeModule();
  ProbeModule(const ProbeModule &) = delete;
  ProbeModule &operator=(const ProbeModule &) = delete;

  const bool IsForCpu;
  profile::Probe Info;
  std::vector<Hook> Hooks;
  /// It holds the address of the probe's state.
  llvm::GlobalVariable *State = nullptr;

private:
  void load(llvm::TargetMachine &Target);

  llvm::Module &M;
  rewrite::ProbeDeclarations Declared;
};

} // namespace cf::passes
