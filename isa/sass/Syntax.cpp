#include "isa/sass/Syntax.h"

#include "support/Errors.h"
#include "support/Strings.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace cf::sass {
namespace {

bool isDigit(char C) { return C >= '0' && C <= '9'; }
bool isBlank(char C) { return C == ' ' || C == '\t'; }

class OperandReader {
public:
  explicit OperandReader(std::string_view Text) : All(Text), Rest(Text) {}

  Operand read() {
    if (All.size() > LongestOperand)
      throw Error(
          fmt::format("an operand is longer than {} bytes", LongestOperand));
    Result.Text = All;
    while (!Rest.empty())
      readPiece();
    if (Result.Pattern.empty() || Bars % 2 != 0)
      fail("it is incomplete");
    // `c[`(table)]` leaves the bank to the linker.
    if (Result.Named && Result.isConstant() && Brackets == 1) {
      Result.Pattern.insert(1, "[R+#]");
      Result.Atoms.insert(Result.Atoms.begin(), {absentRegister(), Atom()});
    }
    return std::move(Result);
  }

private:
  [[noreturn]] void fail(std::string_view Why) const {
    throw Error(fmt::format("'{}' is no operand: {}", All, Why));
  }
  [[nodiscard]] uint16_t position() const { return All.size() - Rest.size(); }
  static Atom absentRegister() {
    return {.Is = Atom::Register, .Value = Atom::Zero};
  }

  bool take(std::string_view Prefix) {
    const bool IsThere = Rest.starts_with(Prefix);
    Rest.remove_prefix(IsThere ? Prefix.size() : 0);
    return IsThere;
  }
  std::string_view takeWhile(auto Belongs) {
    const std::string_view Taken(Rest.begin(),
                                 std::ranges::find_if_not(Rest, Belongs));
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  void expect(std::string_view Wanted) {
    takeWhile(isBlank);
    if (!take(Wanted))
      fail(fmt::format("a '{}' is missing", Wanted));
  }
  void add(std::string_view Pattern, const Atom &A) {
    Result.Pattern += Pattern;
    Result.Atoms.push_back(A);
  }
  void set(Operand::Flag F) {
    if (Result.has(F) && F != Operand::Absolute)
      fail("a sign or flag stands twice");
    Result.Flags |= 1 << F;
  }

  void readPiece() {
    if (const auto Number = readNumber())
      return add("#", *Number);
    if (const auto Register = readRegister())
      return add(RegisterPrefixes[Register->Is], *Register);
    if (take("["))
      return readBrackets();
    if (take(".reuse"))
      return set(Operand::Reuse);
    if (take("|")) {
      ++Bars;
      return set(Operand::Absolute);
    }
    if (const size_t Sign = std::string_view("- !~").find(Rest[0]);
        Result.Pattern.empty() && Sign != std::string_view::npos &&
        Sign != Operand::Absolute) {
      Rest.remove_prefix(1);
      return set(static_cast<Operand::Flag>(Sign));
    }
    if (take("{")) {
      // The barriers of a DEPBAR.
      std::string List(takeWhile([](char C) { return C != '}'; }));
      expect("}");
      std::erase_if(List, isBlank);
      std::ranges::replace(List, ',', ' ');
      Result.Pattern += "{" + List + "}";
    } else if (isWordCharacter(Rest[0]) || Rest[0] == '.') {
      Result.Pattern += take(".") ? "." : "";
      Result.Pattern += takeWhile(isWordCharacter);
    } else if (takeWhile(isBlank).empty()) {
      fail(fmt::format("'{}' is out of place", Rest));
    }
  }

  void readBrackets() {
    ++Brackets;
    std::optional<Atom> Parts[3];
    std::string Suffixes[2];
    do {
      takeWhile(isBlank);
      auto Next = readNumber();
      if (!Next)
        Next = readRegister();
      if (!Next || (!Next->isNumber() && Next->Is > Atom::UniformRegister))
        fail("brackets hold registers and a number");
      const unsigned Index = Next->isNumber() ? 2 : Next->Is;
      if (Parts[Index])
        fail("brackets hold at most one register, uniform register and number");
      Parts[Index] = Next;
      while (Index < 2 && take("."))
        if (const auto Word = takeWhile(isWordCharacter); Word == "reuse")
          set(Operand::Reuse);
        else
          (Suffixes[Index] += '.') += Word;
      takeWhile(isBlank);
    } while (take("+") || Rest.starts_with('-'));
    const Atom AbsentNumber{.Start = position()};
    expect("]");
    add("[R" + Suffixes[0], Parts[0].value_or(absentRegister()));
    if (Parts[1])
      add("+UR" + Suffixes[1], *Parts[1]);
    add("+#]", Parts[2].value_or(AbsentNumber));
  }

  std::optional<Atom> readRegister() {
    const std::string_view Word(
        Rest.begin(), std::ranges::find_if_not(Rest, isWordCharacter));
    for (size_t Kind = 0; Kind < std::size(RegisterPrefixes); ++Kind) {
      if (!Word.starts_with(RegisterPrefixes[Kind]))
        continue;
      Atom A{.Is = static_cast<Atom::Kind>(Kind),
             .Start = position(),
             .Length = static_cast<uint16_t>(Word.size())};
      const int64_t End = A.isPredicate() ? Atom::True : Atom::Zero;
      const std::string_view Tail = Word.substr(RegisterPrefixes[Kind].size());
      if (Kind <= Atom::UniformPredicate &&
          Tail == (A.isPredicate() ? "T" : "Z"))
        A.Value = End;
      else if (Tail.empty() || !std::ranges::all_of(Tail, isDigit))
        continue;
      else if (const auto Number = parseCount(Tail);
               Number && *Number < static_cast<uint64_t>(End))
        A.Value = static_cast<int64_t>(*Number);
      else
        throw Error(fmt::format("there is no register {}", Word));
      Rest.remove_prefix(Word.size());
      return A;
    }
    return std::nullopt;
  }

  std::optional<Atom> readNumber() {
    const std::string_view Before = Rest;
    Atom A{.Start = position()};
    if (!readReference()) {
      const bool IsNegative = take("-");
      if (!IsNegative)
        take("+");
      takeWhile(isBlank);
      if (!readMagnitude(A)) {
        Rest = Before;
        return std::nullopt;
      }
      if (IsNegative && A.Is != Atom::NotANumber)
        A.Value = static_cast<int64_t>(-static_cast<uint64_t>(A.Value));
      A.Real = std::copysign(A.Real, IsNegative ? -1 : 1);
    }
    A.Length = position() - A.Start;
    return A;
  }

  bool readMagnitude(Atom &A) {
    if (take("0x") || take("0X")) {
      A.Value = readDigits(16);
      return true;
    }
    if (take("QNAN") || take("SNAN")) {
      A.Is = Atom::NotANumber;
      if (take("(")) {
        expect("0x");
        A.Value = readDigits(16);
        expect(")");
      }
      return true;
    }
    A.Is = Atom::Decimal;
    if (Rest.empty() || (!isDigit(Rest[0]) && !Rest.starts_with("INF")))
      return false;
    const auto [End, Failure] =
        std::from_chars(Rest.begin(), Rest.end(), A.Real);
    // `2D` is a name.
    if (End != Rest.end() && isWordCharacter(*End))
      return false;
    if (Failure != std::errc())
      fail("the number is out of range");
    A.IsWhole = std::all_of(Rest.begin(), End, isDigit) && A.Real < 0x1p63;
    if (A.IsWhole)
      A.Value = readDigits(10);
    Rest = {End, Rest.end()};
    return true;
  }

  int64_t readDigits(int Base) {
    uint64_t Value = 0;
    const auto [End, Failure] =
        std::from_chars(Rest.begin(), Rest.end(), Value, Base);
    if (Failure == std::errc::result_out_of_range)
      fail("the number is out of range");
    if (Failure != std::errc() || (End != Rest.end() && isWordCharacter(*End)))
      fail("the number has a wrong digit");
    Rest = {End, Rest.end()};
    return static_cast<int64_t>(Value);
  }

  std::string readName() {
    takeWhile(isBlank);
    const std::string_view Name =
        takeWhile([](char C) { return isSymbolCharacter(C) || C == '\\'; });
    if (Name.empty())
      fail("a name is missing");
    takeWhile(isBlank);
    return std::string(Name);
  }

  bool readReference() {
    Reference R;
    if (take("32@lo("))
      R.Part = Reference::Low;
    else if (take("32@hi("))
      R.Part = Reference::High;
    else if (!take("`("))
      return false;
    if (Result.Named)
      fail("it has two names");
    const bool IsNested = take("(");
    R.Name = readName();
    if (take("+")) {
      takeWhile(isBlank);
      if (Rest.starts_with('-') || Rest.starts_with("0x")) {
        const bool IsNegative = take("-");
        expect("0x");
        const uint64_t Magnitude = readDigits(16);
        R.Addend = static_cast<int64_t>(IsNegative ? -Magnitude : Magnitude);
      } else {
        R.AddedLabel = readName();
        expect("@srel");
      }
    }
    if (IsNested)
      expect(")");
    expect(")");
    Result.Named = std::move(R);
    return true;
  }

  const std::string_view All;
  std::string_view Rest;
  Operand Result;
  unsigned Bars = 0;
  unsigned Brackets = 0;
};

/// Up to a comma or a blank outside brackets. `c[0x0] [0x160]` is one operand.
size_t operandLength(std::string_view Text) {
  int Depth = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    Depth +=
        (C == '[' || C == '(' || C == '{') - (C == ']' || C == ')' || C == '}');
    const bool JoinsBrackets =
        At != 0 && Text[At - 1] == ']' && Text.substr(At).starts_with(" [");
    if (Depth <= 0 && (C == ',' || (isBlank(C) && !JoinsBrackets)))
      return At;
  }
  return Text.size();
}

uint8_t parseDescriptor(std::string_view Text) {
  if (Text.starts_with("desc[UR"))
    if (const Operand O = parseOperand(Text);
        O.Pattern == "desc[R+UR+#]" && O.Atoms[1].Value < 63)
      return O.Atoms[1].Value;
  throw Error(fmt::format("'{}' follows the semicolon; write one instruction "
                          "on each line, and start a comment with //",
                          Text));
}

std::vector<std::string> parseTargets(std::string_view Text) {
  if (!Text.ends_with(TargetsEnd))
    throw Error(fmt::format("a list of targets ends with {}", TargetsEnd));
  Text.remove_suffix(TargetsEnd.size());
  std::vector<std::string> Labels;
  for (const std::string_view Label : split(Text, ','))
    if (!isName(Labels.emplace_back(trim(Label))))
      throw Error(fmt::format("'{}' is no label", Labels.back()));
  return Labels;
}

} // namespace

bool isName(std::string_view Text) {
  return !Text.empty() && std::ranges::all_of(Text, [](char C) {
    return isSymbolCharacter(C) || C == '\\';
  });
}

Operand parseOperand(std::string_view Text) {
  return OperandReader(Text).read();
}

Instruction parseInstruction(std::string_view Text) {
  Instruction I;
  if (const size_t End = Text.find(';'); End != std::string_view::npos) {
    if (const std::string_view After = trim(Text.substr(End + 1));
        !After.empty())
      I.Descriptor = parseDescriptor(After);
    Text = Text.substr(0, End);
  }
  Text = trim(Text);
  if (const size_t At = Text.find(TargetsStart); At != std::string_view::npos) {
    I.Targets = parseTargets(Text.substr(At + TargetsStart.size()));
    Text = trim(Text.substr(0, At));
  }
  if (Text.starts_with('@')) {
    I.Guard = parseOperand(takeWord(Text).substr(1));
    if ((I.Guard->Pattern != "P" && I.Guard->Pattern != "UP") ||
        !I.Guard->isPredicate() || (I.Guard->Flags & ~(1 << Operand::Not)) != 0)
      throw Error(
          fmt::format("a guard is a predicate, not '{}'", I.Guard->Text));
  }
  I.Opcode = takeWord(Text);
  if (I.Opcode.empty())
    throw Error("an instruction is missing");
  if (!isName(I.Opcode))
    throw Error(fmt::format("'{}' is no opcode", I.Opcode));

  for (bool FollowsComma = true; !Text.empty();) {
    if (I.Operands.size() == MostOperands)
      throw Error("there are too many operands");
    const size_t Length = operandLength(Text);
    if (Length == 0)
      throw Error("an operand is missing before a comma");
    I.Operands.push_back(parseOperand(Text.substr(0, Length)));
    I.Operands.back().FollowsBlank = !FollowsComma;
    Text = trim(Text.substr(Length));
    FollowsComma = Text.starts_with(',');
    Text = trim(Text.substr(FollowsComma ? 1 : 0));
    if (FollowsComma && Text.empty())
      throw Error("an operand is missing after a comma");
  }
  return I;
}

} // namespace cf::sass
