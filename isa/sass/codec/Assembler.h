// Turns instructions into words. A word depends only on the text and the seeds:
// examples and the cache just shorten the way to its form.

#pragma once

#include "isa/sass/codec/FormCache.h"
#include "isa/sass/codec/FormLearner.h"

namespace cf::sass {

class Assembler {
public:
  explicit Assembler(Disassembler Tool);

  [[nodiscard]] const Disassembler &disassembler() const { return Tool; }
  [[nodiscard]] uint32_t architecture() const { return Tool.architecture(); }

  /// Notes the form of a decoded word, at its offset, for the next learn().
  void show(Word Bits, const Instruction &Text, uint64_t Offset);
  /// Notes a form for the next learn() to search for, unless it has been shown.
  void want(const Instruction &Text);
  /// Learns all of those at once. Returns whether there is a new form. Throws
  /// Error if nvdisasm fails.
  bool learn();

  struct Encoded {
    /// With no meaningful control field.
    Word Bits;
    const Form &By;
  };
  /// For I at Offset. References must have been resolved. Throws Error with the
  /// cause.
  [[nodiscard]] Encoded encode(const Instruction &I, uint64_t Offset) const;
  /// Whether I's last operand is an offset into the code, as a branch's is.
  [[nodiscard]] bool endsInOffset(const Instruction &I) const;
  /// As Form::reuseSlot; nothing if the form is unknown.
  [[nodiscard]] std::optional<unsigned> reuseSlot(const Instruction &I,
                                                  size_t Operand) const;

private:
  void add(const std::vector<Example> &Examples);
  void addForm(std::string Name, Form F);

  Disassembler Tool;
  FormCache Cache{Tool};
  FormTable Forms;
  std::map<std::string, Example> Shown;
  std::vector<std::string> Wanted;
  /// For forms that were not found, the text of the closest that was.
  std::map<std::string, std::string> Closest;
};

} // namespace cf::sass
