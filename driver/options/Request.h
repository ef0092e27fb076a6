// What a command line asks for, whether it was written for clang or for nvcc.

#pragma once

#include "driver/options/Architecture.h"

namespace cf::driver {

enum class Dialect { Clang, Nvcc };

/// In order of precedence: of several on one line, the last of these wins.
enum class Goal {
  Link,
  Run,
  Archive,
  DeviceLink,
  Object,
  Fatbin,
  Cubin,
  Ptx,
  Assembly,
  Check,
  Preprocess,
  Dependencies,
  ListRealArchitectures,
  ListVirtualArchitectures,
  LinkFlags,
  StandIn,
  Doctor,
  Version,
  Help,
};

enum class Side { Both, Host, Device };
enum class DebugInfo { None, Lines, Full };
enum class Cudart { Static, Shared, None };

struct Input {
  /// A file, or a linker flag whose place among the files matters.
  std::string Text;
  /// As clang's -x spells it; empty for what goes to the linker as it is.
  std::string Language;

  bool isSource() const { return !Language.empty(); }
  bool isCuda() const { return Language == "cuda"; }
};

struct Request {
  /// Whose behaviour holds where the two differ.
  Dialect Defaults = Dialect::Nvcc;
  /// Whether the line says so itself. Otherwise a line with no CUDA file may as
  /// well have been written for g++.
  bool MeantForNvcc = false;
  Goal Wanted = Goal::Link;
  Side Sides = Side::Both;

  std::vector<Input> Inputs;
  std::string Output;
  std::string OutputFolder;
  /// If not empty, -E writes to the file's name with this added.
  std::string PreprocessedSuffix;
  /// Whether intermediate files stay, and where.
  bool Keep = false;
  std::string KeepFolder = ".";

  // Flags in clang's spelling, by the commands that get them.
  /// Every compilation, and the link.
  Arguments Common;
  /// Every compilation of C++ or CUDA.
  Arguments Cxx;
  /// Every compilation of C.
  Arguments C;
  /// Both sides of a CUDA file.
  Arguments Cuda;
  /// The host side of a CUDA file, other files, and the link.
  Arguments Host;
  Arguments Device;
  /// The device side, unless it is compiled without the plugin.
  Arguments Listing;
  Arguments Ptxas;
  Arguments Fatbinary;
  Arguments Nvlink;
  Arguments Archiver;
  Arguments RunArguments;

  /// -MD and its kin, but for -MF, -MT and -MQ.
  Arguments DependencyFlags;
  std::string DependencyFile;
  /// Each target with its -MT or -MQ.
  Arguments DependencyTargets;

  /// The architectures as written; chooseImages settles them.
  std::vector<DeviceImage> Images;
  std::string GpuArchitecture;
  Arguments GpuCode;
  bool WarnOfDroppedArchitectures = true;
  bool EmbedPtx = true;

  /// What follows -O.
  std::string DeviceLevel;
  DebugInfo DeviceDebug = DebugInfo::None;
  bool Relocatable = false;
  bool FastMath = false;
  std::optional<bool> FlushDenormals, ExactDivision, ExactSqrt, FuseMultiplyAdd;

  Cudart CudaRuntime = Cudart::Static;
  bool LinkDeviceRuntime = true;
  bool NoDeviceLink = false;
  /// -r: the output is an object, and gets no libraries.
  bool PartialLink = false;

  std::string CudaPath;
  /// Its source; empty for none.
  std::string Probe;
  std::string HostCompiler;
  std::string PtxasProgram;
  std::string ArchiverProgram;

  bool Cpu = false;
  bool Plain = false;
  bool EmbedSource = false;
  bool PrintOnly = false;
  bool Verbose = false;
  /// Whether some of the line came from CF_FLAGS and its kin.
  bool UsesEnvironment = false;

  Arguments Warnings;
};

/// What --help prints.
extern const char *const HelpText;

/// Reads a command line whose response files are expanded. Throws Error.
Request parseCommandLine(const Arguments &Words);

} // namespace cf::driver
