// A user's probe in machine code. Each hook was compiled as a kernel, and is
// kept as lines that can be copied to any site under other registers.

#pragma once

#include "abi/Abi.h"
#include "isa/sass/Function.h"
#include "isa/sass/analysis/Effects.h"
#include "isa/sass/codec/Assembler.h"
#include "rewrite/probes/Declarations.h"

namespace cf::rewrite {

struct HookBody {
  /// Its code reads the abi::LaunchArgs here, in bank 0.
  static constexpr int64_t ArgumentsConstant = 0x7fb0;
  static constexpr int64_t StateConstant =
      ArgumentsConstant + offsetof(abi::LaunchArgs, ProbeState);
  /// As a label, the start of the section that it is copied to.
  static constexpr std::string_view BaseLabel = ".L_base";

  /// With no control fields. It ends at an EXIT, or behind its last line.
  std::vector<sass::Line> Lines;
  /// Those that it calls.
  std::vector<sass::Line> Routines;
  uint32_t FrameBytes = 0;

  // The rest follows from those.
  ProbeWords Read;
  ProbeWords Written;
  /// Those that a thread may write more than once.
  ProbeWords Repeated;
  /// By sass::Atom::Kind, its rows of registers that must stay together: the
  /// width of each, by its first.
  std::array<std::map<unsigned, unsigned>, sass::Atom::Convergence + 1> Rows;
  /// Its lanes can part.
  bool Branches = false;
};

/// Fills in what follows from its lines. Throws Error.
void survey(HookBody &Body);

/// Where bank 0 has the CTA's shape, and then the grid's.
constexpr uint32_t shapeConstantOf(uint32_t Architecture) {
  return Architecture >= 100 ? 0x360 : 0;
}

/// The probe::abi::Word that an LDS reads or an STS writes, if it stands for
/// one.
std::optional<unsigned> markerOf(const sass::Instruction &I);

struct MachineProbe {
  /// Takes what prepareProbe made, and shows Tool its instructions. Throws
  /// Error.
  MachineProbe(std::string_view Prepared, sass::Assembler &Tool);

  profile::Probe Info;
  std::vector<ProbeHook> Hooks;
  /// For each hook: its usual one, that for a generic address, and that for a
  /// kernel's end at an EXIT with a guard.
  std::vector<std::array<HookBody, 3>> Bodies;
};

/// Cubin is the probe's device code. Throws Error with what is wrong with it.
std::string prepareProbe(const std::string &Path, const std::string &Cubin,
                         std::string HostCode, sass::Assembler &Tool);

} // namespace cf::rewrite
