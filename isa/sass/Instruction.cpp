#include "isa/sass/Instruction.h"

#include "isa/sass/Syntax.h"
#include "support/Strings.h"

#include <algorithm>
#include <cassert>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cf::sass {

std::string registerName(Atom::Kind Is, int64_t Number) {
  assert(Is < std::size(RegisterPrefixes));
  const Atom Named{.Is = Is, .Value = Number};
  return std::string(RegisterPrefixes[Is]) + (!Named.isConstantRegister()
                                                  ? fmt::to_string(Number)
                                              : Named.isPredicate() ? "T"
                                                                    : "Z");
}

std::string escapeName(std::string_view Name) {
  std::string Text;
  for (const char C : Name)
    if (isSymbolCharacter(C))
      Text += C;
    else
      Text += fmt::format("\\x{:02x}", static_cast<uint8_t>(C));
  return Text;
}

std::string Reference::text() const {
  const std::string Sum =
      !AddedLabel.empty() ? fmt::format("({} + {}@srel)", Name, AddedLabel)
      : Addend != 0       ? fmt::format("({} + {:#x})", Name, Addend)
                          : Name;
  return fmt::format("{}({})",
                     Part == Whole ? "`"
                     : Part == Low ? "32@lo"
                                   : "32@hi",
                     Sum);
}

void Operand::refer(const Reference &To) {
  assert(!Atoms.empty() && Atoms.back().isNumber());
  const Atom &Last = Atoms.back();
  std::string Changed = Text;
  Changed.replace(Last.Start, Last.Length,
                  (Last.Length == 0 ? "+" : "") + To.text());
  // The linker chooses the bank too.
  if (constexpr std::string_view Bank = "c[0x0]"; isConstant())
    if (const size_t At = Changed.find(Bank); At != std::string::npos)
      Changed.replace(At, Changed.find('[', At + Bank.size()) - At, "c");
  const bool HadBlank = FollowsBlank;
  *this = parseOperand(Changed);
  FollowsBlank = HadBlank;
}

bool Instruction::is(std::string_view Names) const {
  return isAmong(mnemonic(), Names);
}

std::vector<std::string_view> Instruction::modifiers() const {
  std::vector<std::string_view> Parts = split(Opcode, '.');
  Parts.erase(Parts.begin());
  return Parts;
}

bool Instruction::has(std::string_view Names) const {
  return std::ranges::any_of(modifiers(), [&](std::string_view Modifier) {
    return isAmong(Modifier, Names);
  });
}

bool Instruction::isGuarded() const {
  return Guard &&
         (!Guard->Atoms[0].isConstantRegister() || Guard->has(Operand::Not));
}

bool Instruction::hasReuse() const {
  return std::ranges::any_of(
      Operands, [](const Operand &O) { return O.has(Operand::Reuse); });
}

bool Instruction::hasName() const {
  return std::ranges::any_of(
      Operands, [](const Operand &O) { return O.Named.has_value(); });
}

std::string Instruction::form() const {
  std::string Form = Opcode;
  // These only remark on the operands' values.
  if (mnemonic() == "IMAD")
    for (const std::string_view Remark : {".MOV", ".SHL", ".IADD"})
      if (const size_t At = Form.find(Remark); At != std::string::npos)
        Form.erase(At, Remark.size());
  for (const Operand &O : Operands)
    (Form += &O == Operands.data() ? ' ' : ',') += O.Pattern;
  return Form;
}

std::string Instruction::text() const {
  std::string Text = Guard ? "@" + Guard->Text + " " + Opcode : Opcode;
  for (const Operand &O : Operands) {
    // nvdisasm puts a blank behind INF and NAN.
    if (&O != Operands.data() && !O.FollowsBlank)
      Text += Text.ends_with("INF") || Text.ends_with("NAN") ? " ," : ",";
    (Text += ' ') += O.Text;
  }
  if (!Targets.empty())
    Text += fmt::format(" {}{}{}", TargetsStart, fmt::join(Targets, ","),
                        TargetsEnd);
  Text += " ;";
  return Descriptor ? fmt::format("{} desc[UR{}]", Text, *Descriptor) : Text;
}

} // namespace cf::sass
