// Copies a probe's hook to one site, under the registers that are free there.

#pragma once

#include "rewrite/counting/Counting.h"

namespace cf::rewrite {

class ProbeWriter {
public:
  /// About is the site's instruction, and Serial tells the copy from all
  /// others. Throws Refusal.
  ProbeWriter(HookWriter &Out, const KernelCode &Code, const Homes &Where,
              const ProbeCall &Call, const sass::Instruction &About,
              size_t Serial);

  /// The kernel's registers that it must not take.
  [[nodiscard]] sass::RegisterSet reads() const;
  [[nodiscard]] ScratchFinder::Need need() const;

  /// Takes the registers, and keeps what the instruction will overwrite.
  void enter(Scratch Given);
  /// Runs the hook, and gives them back.
  void run();
  /// For the end of the section.
  void writeRoutines();

  [[nodiscard]] uint32_t stackBytes() const {
    return S.stackBytes() + Body.FrameBytes;
  }

private:
  [[nodiscard]] bool usesAddress() const;
  [[nodiscard]] bool usesGuard() const;
  [[nodiscard]] bool hasPlainGuard() const;
  [[nodiscard]] bool countsInMemory() const;
  /// The result is one, and a register stands for it while the body runs.
  [[nodiscard]] bool carriesPredicate() const;
  /// The words that the instruction overwrites before the hook runs.
  [[nodiscard]] std::vector<unsigned> lostWords() const;
  void takeUnnamed(sass::Atom::Kind Is, unsigned End, size_t More);
  [[nodiscard]] sass::Instruction renamed(sass::Instruction I) const;
  void leaveEarly(const sass::Instruction &Exit);
  void copy(std::span<const sass::Line> Lines);
  void load(const std::string &Guard, const std::string &Into, unsigned Word);
  void store(const sass::Instruction &Marker, unsigned Word);

  HookWriter &Out;
  const KernelCode &Code;
  const Homes &Where;
  const ProbeCall &Call;
  const HookBody &Body = *Call.Body;
  const sass::Instruction &About;
  const std::string Suffix;
  /// As MachineSite::Values, with what has been kept in other registers.
  std::array<std::string, probe::abi::ValuesEnd> Values = Call.Site.Values;
  /// By sass::RegisterId, the number that takes the place of the body's.
  std::map<unsigned, unsigned> Numbers;
  Scratch S;
  /// The part of that for the code around the body, and for counting.
  Scratch Own;
  /// Its lanes rejoin at this convergence barrier.
  unsigned Rejoin = 0;
};

} // namespace cf::rewrite
