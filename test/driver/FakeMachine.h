// Plans command lines for a machine that exists only here, so that no test
// needs a compiler, a toolkit or a GPU.

#ifndef COUNTERFLOW_TEST_DRIVER_FAKEMACHINE_H
#define COUNTERFLOW_TEST_DRIVER_FAKEMACHINE_H

#include "driver/options/Request.h"
#include "driver/plan/Plan.h"
#include "driver/toolchain/Installation.h"

namespace cf::driver {

/// Objects named `rdc*.o` hold relocatable code for sm_86.
inline Installation fakeMachine(unsigned CudaVersion = 13000,
                                std::optional<Architecture> Gpu = {}) {
  Installation I;
  I.Driver = "/cf/bin/clang_cf++";
  I.LibraryDir = "/cf/lib";
  I.Clang = "/llvm/bin/clang++";
  I.Cuda = {"/cuda", "/cuda/include", "/cuda/lib", CudaVersion};
  I.GompHeader = "/gcc/include/omp.h";
  I.LocalChip = [Gpu] { return Gpu; };
  I.Survey = [](const Arguments &Words) {
    LinkSurvey Survey;
    for (const std::string &Word : Words)
      if (Word.starts_with("rdc"))
        Survey.UnlinkedChips = {{86}};
    return Survey;
  };
  return I;
}

inline Plan planFor(std::string_view Line,
                    const Installation &I = fakeMachine()) {
  return makePlan(parseCommandLine(splitQuoted(Line)), I, "/t");
}

} // namespace cf::driver

#endif
