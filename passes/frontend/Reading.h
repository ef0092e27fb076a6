// One side of one CUDA file, as it is being read.

#pragma once

#include "passes/frontend/ConstantFloats.h"
#include "passes/frontend/HostCalls.h"
#include "passes/frontend/SharedVariables.h"
#include "passes/frontend/Spellings.h"

namespace cf::frontend {

/// Each has an argument behind -fplugin-arg-counterflow-.
struct Settings {
  /// `nvcc`: the command line is nvcc's.
  bool ForNvcc = false;
  /// `refuse-host-calls`: see HostCalls.h.
  bool RefuseHostCalls = false;
  /// `lessons=FILE`: see Lessons.h.
  std::string LessonFile;
};

struct Reading {
  Reading(clang::Sema &S, const Settings &Given)
      : S(S), ForNvcc(Given.ForNvcc), ForDevice(S.getLangOpts().CUDAIsDevice),
        Learnt(S.getSourceManager(), Given.LessonFile), Functions(S, Learnt),
        Tokens(S, Learnt, Functions, ForNvcc), Calls(S, Given.RefuseHostCalls),
        Shared(S) {}

  clang::Sema &S;
  const bool ForNvcc;
  const bool ForDevice;
  Lessons Learnt;
  Spaces Functions;
  Spellings Tokens;
  HostCalls Calls;
  SharedVariables Shared;
  ConstantFloats Floats;
};

} // namespace cf::frontend
