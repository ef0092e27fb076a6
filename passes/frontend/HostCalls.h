// Calls of host functions in `__host__ __device__` functions, on the device's
// side. nvcc warns, and leaves the call out. Here clang's error becomes that
// warning, and the callee gets a mark by which a pass drops the call.

#pragma once

#include "clang/Sema/Sema.h"

namespace cf::frontend {

class HostCalls {
public:
  /// With Refuse, what nvcc would warn of stays an error.
  HostCalls(clang::Sema &S, bool Refuse) : S(S), Refuse(Refuse) {}

  /// Before Sema reads or instantiates a body. clang refuses such a call at
  /// once in a function that it must emit, so this one passes for inline.
  void hold(clang::FunctionDecl &Function);

  /// Ends that for the complete functions that make no such call.
  void release();

  /// At the end of the file, before clang reports the errors it has put off.
  void settle();

private:
  struct Held {
    clang::FunctionDecl *Function;
    bool IsInstantiation;
    void restore() const;
  };

  clang::Sema &S;
  const bool Refuse;
  llvm::SmallVector<Held> Open, Faulty;
};

} // namespace cf::frontend
