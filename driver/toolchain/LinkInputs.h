// Looks into a link's objects and archives for what its flags may not say.

#pragma once

#include "driver/options/Architecture.h"

namespace cf::driver {

struct LinkSurvey {
  /// The chips of relocatable device code that no device link has taken yet.
  std::vector<Architecture> UnlinkedChips;
  /// Whether any kernels were compiled with --cf-cpu.
  bool HasCpuKernels = false;
  /// Whether any object has OpenMP code from clang.
  bool HasClangOpenMp = false;
  /// Whether a shared library loads LLVM's libomp, or an object has its types.
  bool NeedsLibomp = false;
};

/// Objects, archives, -L and -l: the words of a link that lead to objects.
Arguments objectInputs(const Arguments &Words);

/// A file that is missing or damaged is passed over: the linker will report it.
LinkSurvey surveyLinkInputs(const Arguments &Words);

} // namespace cf::driver
