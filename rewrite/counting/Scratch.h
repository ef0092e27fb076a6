// The registers that a hook can use. Best are those that the code never names,
// as long as they cost no occupancy, and next those that hold nothing at the
// hook's place. If these are too few, others are spilled around the hook. Only
// where that cannot be does the twin get more registers than its kernel's
// occupancy allows.

#pragma once

#include "isa/sass/analysis/Effects.h"
#include "rewrite/counting/HookPlan.h"

namespace cf::rewrite {

struct Scratch {
  /// The first of each pair is even.
  std::vector<unsigned> Pairs;
  std::vector<unsigned> Singles;
  std::vector<unsigned> Predicates;
  /// Some of the predicates hold values, which this register keeps meanwhile.
  std::optional<unsigned> Saved;
  /// The first of each four is a multiple of 4.
  std::vector<unsigned> Quads;
  /// Those of all these that hold values, which the stack keeps meanwhile.
  std::vector<unsigned> Spilled;
  /// The line that the hook stands before.
  uint32_t Line = 0;
  /// The words below the stack pointer that an enclosing hook has taken.
  uint32_t FirstWord = 0;

  /// All but its predicates.
  [[nodiscard]] sass::RegisterSet registers() const;
  [[nodiscard]] uint32_t stackBytes() const {
    return (FirstWord + Spilled.size() + 3) / 4 * 16;
  }
};

class ScratchFinder {
public:
  struct Need {
    unsigned Pairs = 0;
    unsigned Singles = 0;
    unsigned Predicates = 0;
    unsigned Quads = 0;
  };

  /// AtLaunch is the kernel's register count.
  ScratchFinder(const KernelCode &Code, uint32_t Section, unsigned AtLaunch);

  /// At the best of the hook's places. Throws Refusal.
  [[nodiscard]] Scratch find(const Hook &H, Need Wanted) const;
  /// For threads that are about to end. Throws Refusal.
  [[nodiscard]] Scratch findAtExit(Need Wanted) const;

  /// Whether a line can stand between this one and the one before it.
  [[nodiscard]] bool canPrecede(uint32_t Line) const;

private:
  [[nodiscard]] sass::RegisterSet freeAt(const Hook &H, uint32_t Line) const;
  [[nodiscard]] sass::RegisterSet spillableAt(const Hook &H,
                                              uint32_t Line) const;
  [[nodiscard]] std::optional<Scratch>
  choose(Need Wanted, const sass::RegisterSet &Free,
         const sass::RegisterSet &Spillable, const sass::RegisterSet &Read,
         uint32_t Line) const;

  const StoredFunction &F;
  uint32_t Architecture;
  /// In sections of their own.
  bool HasCallees;
  /// The first line before which there is a stack.
  uint32_t FirstWithStack;
  std::vector<sass::RegisterSet> Live;
  /// What may be used wherever it is not live.
  sass::RegisterSet Own;
  /// Those of `wgmma`, and by line whether one may still be using them.
  sass::RegisterSet Asynchronous;
  std::vector<bool> MayBeUnderWay;
  /// The registers from here on are in none of the kernel's functions.
  unsigned FirstUnused = 0;
  /// Past the last register of the same occupancy, and the last of all.
  unsigned CheapEnd = 0;
  unsigned LastEnd = 0;
  /// By line, the registers that setmaxnreg leaves; empty if it is not used.
  std::vector<std::optional<unsigned>> Limits;
};

} // namespace cf::rewrite
