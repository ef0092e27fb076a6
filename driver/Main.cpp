// clang_cf++: one command line in, a list of commands out.

#include "driver/Doctor.h"
#include "driver/nvcc/CMakeProbes.h"
#include "driver/nvcc/StandIn.h"
#include "driver/options/ResponseFiles.h"
#include "driver/plan/Backend.h"
#include "driver/run/Execute.h"
#include "support/FileSystem.h"
#include "support/Process.h"

#include <csignal>
#include <cstdio>

using namespace cf;
using namespace cf::driver;

namespace {

int printVersion(const Installation &I) {
  std::printf("Counterflow " COUNTERFLOW_VERSION "\n");
  Outcome Clang = runProcess({I.Clang, "--version"}, Capture::Everything);
  std::fputs(Clang.Text.c_str(), stdout);
  std::printf("%s\nToolkit: %s\nPlugin: %s\n", I.Cuda.versionLine().c_str(),
              I.Cuda.Root.c_str(), I.plugin().c_str());
  return Clang.Status;
}

int printArchitectures(const Installation &I, const char *Prefix) {
  for (Architecture A : supportedArchitectures(I.Cuda.Version))
    std::printf("%s%s\n", Prefix, A.version().c_str());
  return 0;
}

int run(const Arguments &Given) {
  Arguments Words = splitQuoted(environment("NVCC_PREPEND_FLAGS"));
  Words += Given;
  Words += splitQuoted(environment("NVCC_APPEND_FLAGS"));
  Words += splitQuoted(environment("CF_FLAGS"));
  Request R = parseCommandLine(expandResponseFiles(Words));
  R.UsesEnvironment = Words != Given;
  if (R.Wanted == Goal::Help) {
    std::fputs(HelpText, stdout);
    return 0;
  }
  catchInterrupts();
  if (R.Wanted == Goal::Doctor)
    return runDoctor(R);
  Installation I = findInstallation(R);
  if (std::optional<std::string> Answer = answerCMake(R, I, realPath("."))) {
    std::fputs(Answer->c_str(), stdout);
    std::fflush(stdout);
    if (R.Inputs.empty())
      return 0;
  }
  switch (R.Wanted) {
  case Goal::Version:
    return printVersion(I);
  case Goal::ListRealArchitectures:
    return printArchitectures(I, "sm_");
  case Goal::ListVirtualArchitectures:
    return printArchitectures(I, "compute_");
  case Goal::LinkFlags:
    std::puts(quoteForShell(runtimeFlags(R, I)).c_str());
    return 0;
  case Goal::StandIn:
    makeStandIn(R, I);
    return 0;
  default:
    TemporaryFolder Folder;
    Plan P = makePlan(R, I, R.Keep ? R.KeepFolder : Folder.path());
    return execute(P, R, I);
  }
}

} // namespace

int main(int Count, char **Words) {
  try {
    return run(Arguments(Words + 1, Words + Count));
  } catch (const Error &E) {
    report("error", E.what());
  } catch (const Interrupted &Stop) {
    std::signal(Stop.Signal, SIG_DFL);
    std::raise(Stop.Signal);
  }
  return 1;
}
