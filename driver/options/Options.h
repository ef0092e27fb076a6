// The tables of options: how each is spelled, and what it asks for. A flag that
// is in none of them goes to clang as it is.

#pragma once

#include "driver/options/Request.h"

#include <span>

namespace cf::driver {

enum Syntax : uint8_t {
  /// `-c`
  Flag,
  /// `-arch v`, `-arch=v`
  Value,
  /// As Value, and `-Iv` too.
  Attached,
  /// `-Werror v` or `-Werror=v` if v is one of nvcc's kinds of warning.
  WarningKinds,
  /// `-O`, `-O2`, `-O=2`, `-O 2`
  Level,
};

/// A request in the making, with what only matters until the line is read.
struct State : Request {
  /// Whether the line has a flag that only nvcc takes.
  bool SurelyNvcc = false;
  /// Whether -O reaches the device, as it does on a line written for clang.
  bool LevelSetsDevice = false;
  /// Set while reading the value of -Xcompiler or -Xarch_*.
  Side Scope = Side::Both;
  /// The last -x.
  std::string Language;
  /// Whether a -g reached the device side.
  bool DebugFlag = false;
  /// clang's --cuda-noopt-device-debug, and nvcc's -dopt.
  bool DebugOptimizedCode = false;
  bool OptimizeDespiteDebug = false;

  /// --cf-arch, which replaces whatever else the line asks for.
  Arguments OnlyArchitectures;

  void want(Goal G) { Wanted = G > Wanted ? G : Wanted; }
  /// Where a compiler flag goes, given the scope.
  Arguments &flags();
  void addLinkerFlags(const Arguments &Words);
  /// Asks for the PTX and the machine code of a chip, or of `native`.
  void addArchitecture(const std::string &Name);
  /// Reads Words as flags for one side.
  void readScoped(Side S, const Arguments &Words);
};

struct Option;

/// One option as it stands on the line.
struct Use {
  /// Null for an input file, or a flag that is in no table.
  const Option *Entry = nullptr;
  std::string Name;
  std::string Value;
  /// The one or two words as written.
  Arguments Words;
};

struct Option {
  /// Spellings, as isAmong takes them.
  std::string_view Names;
  Syntax Form;
  void (*Apply)(State &, const Use &);
};

template <Goal G> void want(State &S, const Use &) { S.want(G); }
inline void nothingToDo(State &, const Use &) {}

std::span<const Option> ownOptions();
/// The options that both compilers take, or that say nothing about whose line
/// it is.
std::span<const Option> sharedOptions();
std::span<const Option> nvccOptions();
/// The CUDA options that only clang takes.
std::span<const Option> clangOptions();

} // namespace cf::driver
