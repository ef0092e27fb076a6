// What the driver needs to know of the machine. Planning asks nothing but this,
// so that tests can describe a machine of their own.

#pragma once

#include "driver/options/Request.h"
#include "driver/toolchain/LinkInputs.h"

#include <functional>

namespace cf::driver {

/// The link in a stand-in for the toolkit (--cf-make-toolkit) to the real one.
inline constexpr const char *StandsFor = "/real-toolkit";

/// `13.0` for 13000.
std::string releaseName(unsigned Version);

struct Toolkit {
  /// Holds bin/ptxas and nvvm/.
  std::string Root;
  std::string IncludeDir;
  std::string LibraryDir;
  /// 13000 for 13.0, 12080 for 12.8.
  unsigned Version = 0;
  /// 88 for V13.0.88; 0 if ptxas does not say.
  unsigned Build = 0;

  std::string tool(const std::string &Name) const {
    return Root + "/bin/" + Name;
  }
  std::string release() const { return releaseName(Version); }
  /// The line of nvcc's --version in which build scripts look for the release.
  std::string versionLine() const;
};

struct LocalGpu {
  /// The newest CUDA that the driver supports, as 13000; 0 without a driver.
  unsigned DriverVersion = 0;
  /// The first GPU's architecture and name.
  std::optional<Architecture> Chip;
  std::string Name;
};

struct Installation {
  /// This program.
  std::string Driver;
  /// lib/counterflow: the plugin, the runtimes and include/.
  std::string LibraryDir;
  /// clang++ of the LLVM that the plugin was built for.
  std::string Clang;
  /// Flags that every run of clang needs.
  Arguments ClangFlags;
  /// Another LLVM's omp.h and the folder of its libomp, if this clang has none.
  std::string OpenMpHeader;
  std::string OpenMpLibraryDir;
  /// gcc's omp.h, if there is one.
  std::string GompHeader;
  Toolkit Cuda;
  std::string Archiver = "ar";

  /// The first GPU of this machine. Asking takes a while.
  std::function<std::optional<Architecture>()> LocalChip;
  std::function<LinkSurvey(const Arguments &)> Survey;

  std::string plugin() const { return LibraryDir + "/CounterflowPasses.so"; }
  std::string openMpAdapter() const {
    return LibraryDir + "/libcounterflow_omp.a";
  }
  std::string frontend() const {
    return LibraryDir + "/CounterflowFrontend.so";
  }
};

/// Asks NVIDIA's driver, if there is one.
LocalGpu findLocalGpu();

/// Fills in only Driver and LibraryDir.
Installation findOurFiles();

// These throw an Error that says what is missing and how to point at it.
std::string findClang();
Toolkit findToolkit(const Request &R);
Installation findInstallation(const Request &R);

} // namespace cf::driver
