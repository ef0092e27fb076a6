// One side of one CUDA file, as it is being read.

#pragma once

#include "passes/frontend/HostCalls.h"
#include "passes/frontend/SharedVariables.h"
#include "passes/frontend/Spellings.h"

namespace cf::frontend {

struct Reading {
  Reading(clang::Sema &S, bool ForNvcc, std::string LessonFile)
      : S(S), ForNvcc(ForNvcc), ForDevice(S.getLangOpts().CUDAIsDevice),
        Learnt(S.getSourceManager(), std::move(LessonFile)),
        Functions(S, Learnt), Tokens(S, Learnt, Functions, ForNvcc), Calls(S),
        Shared(S) {}

  clang::Sema &S;
  /// Whether the command line is nvcc's.
  const bool ForNvcc;
  const bool ForDevice;
  Lessons Learnt;
  Spaces Functions;
  Spellings Tokens;
  HostCalls Calls;
  SharedVariables Shared;
};

} // namespace cf::frontend
