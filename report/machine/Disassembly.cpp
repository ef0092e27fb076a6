// Only three kinds of line matter, and all versions write them alike:
//
//           .section  .text.saxpy,"ax",@progbits
//   .L_x_1:
//           /*0090*/  @!P1 LDC.64 R10, c[0x0][0x210] ;

#include "report/machine/Disassembly.h"

#include "report/machine/CudaTools.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"
#include "support/Process.h"

#include <charconv>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utility>

namespace cf::report {
namespace {

bool consume(std::string_view &Text, std::string_view Prefix) {
  if (!Text.starts_with(Prefix))
    return false;
  Text = trim(Text.substr(Prefix.size()));
  return true;
}

} // namespace

std::string instructionText(const std::string &Guard, const std::string &Opcode,
                            const std::string &Operands) {
  return (Guard.empty() ? "" : "@" + Guard + " ") + Opcode +
         (Operands.empty() ? "" : " " + Operands);
}

Disassembly parseDisassembly(std::string_view Text) {
  Disassembly Functions;
  std::map<uint32_t, SassText> *Function = nullptr;
  std::string Label;
  for (std::string_view Line : split(Text, '\n')) {
    Line = trim(Line);
    if (consume(Line, ".section\t") || consume(Line, ".section ")) {
      Label.clear();
      Function = consume(Line, ".text.")
                     ? &Functions[std::string(Line.substr(0, Line.find(',')))]
                     : nullptr;
    } else if (Line.starts_with(".L_") && Line.ends_with(':')) {
      // Several labels can name one place.
      (Label += Label.empty() ? "" : " ") += Line.substr(0, Line.size() - 1);
    } else if (Function && consume(Line, "/*")) {
      uint32_t Offset = 0;
      const char *End =
          std::from_chars(Line.begin(), Line.end(), Offset, 16).ptr;
      Line.remove_prefix(End - Line.begin());
      if (!consume(Line, "*/") || Line.find(';') == std::string_view::npos)
        continue;
      Line = trim(Line.substr(0, Line.rfind(';')));
      SassText &I = (*Function)[Offset];
      I.Label = std::exchange(Label, {});
      if (consume(Line, "@"))
        I.Guard = takeWord(Line);
      I.Opcode = takeWord(Line);
      I.Operands = Line;
    }
  }
  return Functions;
}

Disassembly disassemble(std::string_view Cubin,
                        const std::vector<uint32_t> &Symbols) {
  Subprocess Tool{{findCudaTool("nvdisasm"), "--print-code"}};
  // A library's cubin can take minutes as a whole. Arguments have a limit.
  constexpr size_t MostNamed = 10'000;
  if (Symbols.size() <= MostNamed)
    Tool.Words.insert(Tool.Words.end(),
                      {"-fun", fmt::format("{}", fmt::join(Symbols, ","))});
  const TemporaryFolder Scratch;
  writeFile(Tool.Words.emplace_back(Scratch.path() + "/code.cubin"), Cubin);
  return parseDisassembly(captureOutput(Tool));
}

} // namespace cf::report
