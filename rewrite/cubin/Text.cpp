#include "rewrite/cubin/Text.h"

#include "isa/sass/Syntax.h"
#include "rewrite/cubin/Extraction.h"
#include "support/Strings.h"

#include <charconv>
#include <fmt/format.h>
#include <functional>
#include <set>

namespace cf::rewrite {
namespace {

/// Calls Take with each line's number, its text without comments, and what
/// follows it. An Error that it throws is the line's.
void forEachLine(std::string_view Text, uint32_t Number, Messages &Problems,
                 const std::function<void(uint32_t, std::string_view,
                                          std::string_view)> &Take) {
  std::string Code;
  uint32_t OpenComment = 0;
  while (!Text.empty() && !Problems.isFull()) {
    std::string_view Rest = Text.substr(0, Text.find_first_of("\r\n"));
    Text.remove_prefix(Rest.size());
    Text.remove_prefix(Text.starts_with("\r\n") ? 2 : Text.empty() ? 0 : 1);
    ++Number;
    for (Code.clear();
         !Rest.empty() && (OpenComment != 0 || !Rest.starts_with("//"));) {
      const size_t Mark =
          OpenComment != 0 ? Rest.find("*/") : Rest.find('/', 1);
      if (OpenComment != 0) {
        Rest = Mark == std::string_view::npos ? "" : Rest.substr(Mark + 2);
        OpenComment = Mark == std::string_view::npos ? OpenComment : 0;
      } else if (Rest.starts_with("/*")) {
        OpenComment = Number;
        Rest.remove_prefix(2);
        Code += ' ';
      } else {
        Code += Rest.substr(0, Mark);
        Rest.remove_prefix(std::min(Mark, Rest.size()));
      }
    }
    try {
      if (const std::string_view Line = trim(Code); !Line.empty())
        Take(Number, Line, Text);
    } catch (const Error &Why) {
      Problems.add(Number, Messages::Error, Why.what());
    }
  }
  if (OpenComment != 0 && Text.empty())
    Problems.add(OpenComment, Messages::Error, "this comment has no */");
}

/// The names that `.name` has given to operands.
class Names {
public:
  void define(std::string_view Text) {
    const size_t Equals = Text.find('=');
    const std::string Name(trim(Text.substr(0, Equals)));
    if (Equals == std::string_view::npos || Name.empty() ||
        !std::ranges::all_of(Name, sass::isWordCharacter))
      throw Error("a name is given as in `.name sum = R4`");
    if (const sass::Operand Plain = sass::parseOperand(Name);
        !Plain.Atoms.empty() ||
        isAmong(Name, "c cx desc gdesc idesc tmem PR UPR SRZ SR_*"))
      throw Error(fmt::format(
          "{} cannot be a name, since it already means something", Name));
    const std::string Value = expand(trim(Text.substr(Equals + 1)));
    const sass::Operand O = sass::parseOperand(Value);
    if (O.Atoms.empty())
      throw Error(
          fmt::format("'{}' is no register, constant or number", Value));
    Values[Name] = O;
  }

  /// Words after a dot and inside parentheses stay.
  [[nodiscard]] std::string expand(std::string_view Text) const {
    std::string Result;
    for (int Depth = 0; !Text.empty();) {
      const std::string_view Word(
          Text.begin(), std::ranges::find_if_not(Text, sass::isWordCharacter));
      const auto Found = Depth != 0 || Result.ends_with('.')
                             ? Values.end()
                             : Values.find(Word);
      const size_t Length = std::max<size_t>(Word.size(), 1);
      Depth += (Text[0] == '(') - (Text[0] == ')');
      Result +=
          Found == Values.end() ? Text.substr(0, Length) : Found->second.Text;
      Text.remove_prefix(Length);
      if (Found != Values.end() && Found->second.isConstant() &&
          Text.starts_with('+'))
        addOffset(Found->second, Text, Result);
      if (Result.size() > sass::MostOperands * sass::LongestOperand)
        throw Error("the line is too long");
    }
    return Result;
  }

private:
  /// `pointer+4` is the upper half of a parameter.
  static void addOffset(const sass::Operand &Constant, std::string_view &Text,
                        std::string &Result) {
    const std::string_view Added(
        Text.begin() + 1,
        std::find_if_not(Text.begin() + 1, Text.end(), sass::isWordCharacter));
    if (Added.empty())
      throw Error("a + behind a name takes a number of bytes, as in param0+4");
    const sass::Operand Offset = sass::parseOperand(Added);
    const sass::Atom &Last = Constant.Atoms.back();
    if (!Offset.isNumber() || !Offset.Atoms[0].IsWhole || Last.Length == 0 ||
        Constant.Named)
      throw Error(
          fmt::format("'{}' cannot be added to {}", Added, Constant.Text));
    Result.replace(Result.size() - Constant.Text.size() + Last.Start,
                   Last.Length,
                   fmt::format("{:#x}", static_cast<uint64_t>(Last.Value) +
                                            Offset.Atoms[0].Value));
    Text.remove_prefix(1 + Added.size());
  }

  std::map<std::string, sass::Operand, std::less<>> Values;
};

class FunctionReader {
public:
  explicit FunctionReader(const std::string &Name)
      : Code{Name, {}}, Seen{Name} {}

  void read(uint32_t Number, std::string_view Text) {
    for (size_t Colon = 0; (Colon = Text.find(':')) != std::string_view::npos &&
                           sass::isName(trim(Text.substr(0, Colon)));) {
      const std::string_view Label = trim(Text.substr(0, Colon));
      if (!Seen.emplace(Label).second)
        throw Error(
            fmt::format("the label {} stands twice in this function", Label));
      Labels.emplace_back(Label);
      LastLabel = Number;
      Text = trim(Text.substr(Colon + 1));
    }
    if (std::string_view Rest = Text; takeWord(Rest) == ".name")
      return Defined.define(Rest);
    if (Text.empty())
      return;
    if (Code.Lines.size() == MostInstructions)
      throw Error(fmt::format("a function can have at most {} instructions",
                              MostInstructions));
    sass::Line L{.Labels = std::exchange(Labels, {}), .Number = Number};
    if (Text.starts_with('[')) {
      const std::string_view Field =
          Text.substr(0, std::min(Text.find(']'), Text.size() - 1) + 1);
      L.Field = sass::Control::parse(Field);
      Text = trim(Text.substr(Field.size()));
    }
    std::string_view Rest = Text;
    std::string Start(takeWord(Rest));
    if (Start == ".raw") {
      readRaw(Rest, L);
    } else if (Start.starts_with('.')) {
      throw Error(fmt::format("unknown directive {}", Start));
    } else {
      if (Start.starts_with('@'))
        Start = Defined.expand(Start) + ' ' += takeWord(Rest);
      L.Text = sass::parseInstruction(Start + ' ' + Defined.expand(Rest));
    }
    Code.Lines.push_back(std::move(L));
  }

  sass::Function Code;
  /// Those that await their instruction.
  std::vector<std::string> Labels;
  uint32_t LastLabel = 0;

private:
  static void readRaw(std::string_view Text, sass::Line &L) {
    Text = trim(Text.substr(0, Text.size() - (Text.ends_with(';') ? 1 : 0)));
    const std::string_view Digits = takeWord(Text);
    const auto Reads = [&](size_t At, uint64_t &Half) {
      return std::from_chars(&Digits[At], &Digits[At] + 16, Half, 16).ptr ==
             &Digits[At] + 16;
    };
    sass::Word &W = L.Raw.emplace();
    if (Digits.size() != 34 || !Digits.starts_with("0x") || !Reads(2, W.High) ||
        !Reads(18, W.Low))
      throw Error(".raw takes 0x and 32 hexadecimal digits");
    if (!L.Field)
      L.Field = sass::Control::of(W);
    if (!Text.empty() &&
        !L.Text.Operands.emplace_back(sass::parseOperand(Text)).Named)
      throw Error("only a label can follow the bits of .raw");
  }

  Names Defined;
  std::set<std::string, std::less<>> Seen;
};

} // namespace

std::string cubinLine(size_t Index, std::string_view Architecture) {
  return fmt::format(".cubin {} {}\n", Index, Architecture);
}

std::string
functionLines(const sass::Function &F,
              const std::vector<cubin::CubinEditor::Parameter> &Parameters) {
  std::string Text = fmt::format(".function {}\n", F.Name);
  for (size_t Index = 0; const auto &[Offset, Bytes] : Parameters)
    Text += fmt::format(".name param{} = c[0x0][{:#x}]  // {} bytes\n", Index++,
                        Offset, Bytes);
  return Text;
}

std::string instructionLine(const sass::Line &L) {
  if (!L.Raw)
    return fmt::format("    {}  {}", L.Field->text(), L.Text.text());
  const sass::Operand *Last =
      L.Text.Operands.empty() ? nullptr : &L.Text.Operands.back();
  const bool HasLabel = Last && Last->Named &&
                        Last->Named->Part == sass::Reference::Whole &&
                        Last->isNumber() && !L.Text.has("ABS");
  return fmt::format("    .raw 0x{:016x}{:016x}{} ;", L.Raw->High, L.Raw->Low,
                     HasLabel ? " " + Last->Text : "");
}

std::vector<FunctionText> splitText(std::string_view Text, Messages &Problems) {
  std::vector<FunctionText> Functions;
  FunctionText Next;
  bool IsInFunction = false;
  forEachLine(
      Text, 0, Problems,
      [&](uint32_t Number, std::string_view Line, std::string_view Rest) {
        const std::string_view Directive = takeWord(Line);
        if (Directive == ".cubin") {
          IsInFunction = false;
          Next.Cubin = parseCount(takeWord(Line));
          Next.Architecture = Line;
          if (!Next.Cubin || !Line.starts_with("sm_"))
            throw Error("a cubin is named as in `.cubin 0 sm_90`");
        } else if (Directive == ".function") {
          IsInFunction = true;
          Next.Name = Line;
          Next.Number = Number;
          Next.Body = Rest.substr(0, 0);
          Functions.push_back(Next);
          if (!sass::isName(Line))
            throw Error(".function takes the function's symbol");
        } else if (IsInFunction) {
          std::string_view &Body = Functions.back().Body;
          Body = {Body.data(), Rest.data()};
        } else if (Problems.Errors == 0) {
          throw Error("a .function line must come first, as `counterflow cubin "
                      "extract` writes it");
        }
      });
  return Functions;
}

sass::Function readFunction(const FunctionText &Text, Messages &Problems) {
  FunctionReader Reader(Text.Name);
  const size_t Before = Problems.Errors;
  forEachLine(Text.Body, Text.Number, Problems,
              [&](uint32_t Number, std::string_view Line, std::string_view) {
                Reader.read(Number, Line);
              });
  if (Problems.Errors != Before)
    return std::move(Reader.Code);
  if (!Reader.Labels.empty())
    Problems.add(Reader.LastLabel, Messages::Error,
                 "no instruction follows this label");
  else if (Reader.Code.Lines.empty())
    Problems.add(Text.Number, Messages::Error,
                 "the function has no instructions");
  return std::move(Reader.Code);
}

} // namespace cf::rewrite
