// The instructions of hooks. They have no control fields yet.

#pragma once

#include "isa/sass/Syntax.h"
#include "rewrite/counting/Homes.h"
#include "rewrite/counting/Scratch.h"

#include <fmt/format.h>

namespace cf::rewrite {

/// Writes the hooks of one section. A hook never parts the lanes.
class HookWriter {
public:
  /// The launch's arguments lie at Parameter in the constant bank 0.
  HookWriter(const Homes &Where, uint32_t Architecture, uint32_t Parameter)
      : Where(Where), Architecture(Architecture), Parameter(Parameter) {}

  template <typename... Ts>
  void operator()(fmt::format_string<Ts...> Format, Ts &&...Values) {
    put(sass::parseInstruction(
        fmt::format(Format, std::forward<Ts>(Values)...)));
  }
  void put(sass::Instruction I) {
    Lines.push_back({std::exchange(Labels, {}), std::move(I)});
  }
  /// Gives the labels that still lack one a line.
  void endLabels() {
    if (!Labels.empty())
      (*this)("NOP");
  }
  [[nodiscard]] uint32_t architecture() const { return Architecture; }
  [[nodiscard]] uint32_t parameter() const { return Parameter; }
  /// Names the next line.
  void label(std::string Name) { Labels.push_back(std::move(Name)); }
  /// Those written since the last call.
  std::vector<sass::Line> take() { return std::exchange(Lines, {}); }

  /// At the kernel's start, in this order.
  void publishEarlier();
  void begin();
  /// Before each EXIT, if there is a Homes::Alive.
  void noteLeaving(const Condition &Of);
  /// What a thread needs to end with, and the code for that. It adds the warp's
  /// uniform registers to its shard, unless other lanes will, and exits.
  static constexpr ScratchFinder::Need ToFlush{2, 4, 3};
  void flush(const Scratch &S);

  // These three steps of a hook for a counter in a uniform register each take
  // the result of the one before.
  void voteUniformly(const Condition &Of, unsigned Into, unsigned Spare);
  void countUniformly(unsigned Register);
  void addUniformly(uint32_t Counter, unsigned Amount);
  void addOneUniformly(uint32_t Counter);

  /// What any hook for counters in memory needs: the first pair for the amount,
  /// and the first predicate for the lane that adds it.
  [[nodiscard]] ScratchFinder::Need toAdd(ScratchFinder::Need More = {}) const;
  /// Such a hook stands between these two.
  void open(const Scratch &S);
  void close(const Scratch &S);
  /// These keep what the scratch registers and predicates held, in this order.
  void spill(const Scratch &S);
  void savePredicates(const Scratch &S);
  void restorePredicates(const Scratch &S);
  void reload(const Scratch &S);
  /// The lanes of the condition. It may overwrite Spare.
  void vote(const Condition &Of, unsigned Into, unsigned Spare);
  /// Sets the first predicate in one lane only. It may overwrite the amount.
  void elect(const Scratch &S);
  /// That lane adds the low half of the amount. The high half must be zero.
  void add(uint32_t Counter, const Scratch &S, bool UnlessZero = false);
  /// For a hook of the kind Count, and one of the kind Split on a branch.
  void count(const Hook &H, const Scratch &S);
  void countSplit(const Hook &H, const sass::Instruction &Branch,
                  const Scratch &S);

  /// Each lane of the condition adds its own pair to the counter Lanes.
  void addEach(const Hook &H, unsigned Amount, const Scratch &S);

  /// Into a register, and if it is wide the next one. Throws Refusal.
  void findAddress(const sass::Instruction &I, size_t Operand, bool IsWide,
                   unsigned Into, unsigned Carry);
  /// `Into = A + B`, where B may also be a number or a uniform register.
  void sum(unsigned Into, const std::string &A, const std::string &B);
  /// The same for a pair, with a predicate for the carry.
  void sumPairs(unsigned Into, const std::array<std::string, 2> &A,
                const std::array<std::string, 2> &B, unsigned Carry);

private:
  void locateShard();
  [[nodiscard]] std::string shardIn(const Scratch &S) const;
  void exitIfUsual(const Scratch &S);
  void flushSome(std::span<const Homes::Held> Some, const Scratch &S);
  void flushAlone(const Scratch &S);
  void addToWord(std::string_view Guard, const std::string &Base, uint32_t Word,
                 unsigned Amount);
  /// From sm_100, an addition names its carries even if it has none.
  [[nodiscard]] bool namesCarries() const { return Architecture >= 100; }

  [[nodiscard]] std::string_view uniformLoad() const {
    return Architecture >= 100 ? "LDCU" : "ULDC";
  }

  const Homes &Where;
  uint32_t Architecture;
  uint32_t Parameter;
  std::vector<sass::Line> Lines;
  std::vector<std::string> Labels;
};

/// What measure needs, beyond HookWriter::toAdd.
inline constexpr ScratchFinder::Need ToMeasure{0, 5, 1};
/// Writes a hook of the kind Measure, for the instruction I. Throws Refusal.
void measure(HookWriter &Out, const Hook &H, const sass::Instruction &I,
             const Scratch &S);

} // namespace cf::rewrite
