#include "rewrite/counting/MachineProbe.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Liveness.h"
#include "rewrite/counting/HookBodies.h"
#include "support/Bytes.h"
#include "support/Demangle.h"

#include <bit>
#include <set>

namespace cf::rewrite {
namespace {

using namespace probe::abi;
using sass::Atom;

constexpr std::array Prefixes = {"__cf_hook_", "__cf_generic_", "__cf_ending_"};

void writeLines(ByteWriter &Out, const std::vector<sass::Line> &Lines) {
  Out(Lines.size());
  for (const sass::Line &L : Lines)
    Out(L.Labels, L.Text.text(), L.Text.Descriptor.value_or(UINT8_MAX));
}

std::vector<sass::Line> readLines(ByteReader &In) {
  std::vector<sass::Line> Lines(In.take<uint32_t>());
  for (sass::Line &L : Lines) {
    In(L.Labels);
    L.Text = sass::parseInstruction(In.take<std::string>());
    if (const auto Descriptor = In.take<uint8_t>(); Descriptor != UINT8_MAX)
      L.Text.Descriptor = Descriptor;
  }
  return Lines;
}

/// The assembler that inserts the hooks may never have seen their forms.
void writeExamples(ByteWriter &Out, const std::vector<StoredFunction> &Kernels,
                   const sass::Assembler &Tool) {
  std::vector<sass::Word> Words;
  for (const StoredFunction &F : Kernels)
    Words.insert(Words.end(), F.Words.begin(), F.Words.end());
  Out(sass::encode(Words));
  for (const auto &Text : Tool.disassembler().decode(Words))
    Out(Text ? Text->text() : std::string());
}

void showExamples(ByteReader &In, sass::Assembler &Tool) {
  for (uint64_t Offset = 0;
       const sass::Word Bits : sass::decode(In.take<std::string>())) {
    if (const auto Text = In.take<std::string>(); !Text.empty())
      Tool.show(Bits, sass::parseInstruction(Text), Offset);
    Offset += sass::Word::Bytes;
  }
}

void addRow(HookBody &Body, const sass::Access &A) {
  const Atom::Kind Is = sass::RegisterId::kind(A.First);
  const unsigned Number = A.First - sass::RegisterId::of(Is, 0);
  // Uniform registers are handed out in pairs.
  const unsigned Width = std::bit_ceil(
      std::max<unsigned>(A.Count, Is == Atom::UniformRegister ? 2 : 1));
  if (Width > (Is == Atom::Register ? 4U : 2U))
    throw Error("has an instruction with too many registers in a row");
  if (A.First == sass::StackPointer)
    return;
  std::map<unsigned, unsigned> &Rows = Body.Rows[Is];
  const unsigned First = Number / Width * Width;
  if (std::ranges::any_of(Rows, [&](const auto &Row) {
        return Row.first <= First && First + Width <= Row.first + Row.second;
      }))
    return;
  Rows.erase(Rows.lower_bound(First), Rows.lower_bound(First + Width));
  Rows[First] = Width;
}

/// Whether a thread can come to a line twice.
bool canRepeat(const HookBody &Body) {
  std::set<std::string_view> Passed;
  for (const sass::Line &L : Body.Lines) {
    Passed.insert(L.Labels.begin(), L.Labels.end());
    if (L.Text.is("BRX* CALL") ||
        std::ranges::any_of(L.Text.Operands, [&](const sass::Operand &O) {
          return O.Named && Passed.contains(O.Named->Name);
        }))
      return true;
  }
  return false;
}

/// Returns their offsets in the state, by those of their addresses in the
/// constant bank 4.
std::map<uint64_t, uint64_t> placeVariables(const cubin::CubinEditor &File,
                                            ProbeDeclarations &Declared) {
  std::map<uint32_t, uint64_t> BySymbol;
  std::map<uint64_t, uint64_t> ByAddress;
  const auto &Sections = File.Elf.Sections;
  for (uint32_t Index = 1; Index < Sections.size(); ++Index) {
    if (!Sections[Index].Name.starts_with(".nv.global"))
      continue;
    if (!File.relocations(Index).empty())
      throw Error("a variable starts with an address; set that in a hook");
    const std::string_view Bytes = Sections[Index].Bytes;
    for (const uint32_t Symbol : File.symbolsIn(Index))
      if (const auto &S = File.Symbols[Symbol];
          const auto Offset = Declared.addVariable(
              File.nameOf(Symbol), S.st_size,
              Bytes.empty() ? Bytes : Bytes.substr(S.st_value, S.st_size)))
        BySymbol[Symbol] = *Offset;
  }
  for (uint32_t Index = 1; Index < Sections.size(); ++Index)
    for (const cubin::CubinEditor::Relocation &R : File.relocations(Index))
      if (Sections[Index].Name == ".nv.constant4" &&
          BySymbol.contains(R.Symbol))
        ByAddress[R.Offset] = BySymbol[R.Symbol] + R.Addend.value_or(0);
  return ByAddress;
}

} // namespace

void survey(HookBody &Body) {
  if (canRepeat(Body))
    Body.Repeated.set();
  for (const auto *Lines : {&Body.Lines, &Body.Routines})
    for (const sass::Line &L : *Lines) {
      const sass::Instruction &I = L.Text;
      const sass::Effects E(I);
      for (const auto *Accesses : {&E.Reads, &E.Writes})
        for (const sass::Access &A : *Accesses)
          addRow(Body, A);
      if (const std::optional<unsigned> Word = markerOf(I)) {
        if (I.is("STS") && Body.Written[*Word])
          Body.Repeated.set(*Word);
        (I.is("LDS") ? Body.Read : Body.Written).set(*Word);
      }
      Body.Branches |=
          I.is("BRA") || (I.is("EXIT") && &L != &Body.Lines.back());
    }
}

std::optional<unsigned> markerOf(const sass::Instruction &I) {
  if (!I.is("LDS STS"))
    return std::nullopt;
  const int64_t Offset =
      I.Operands[I.is("LDS")].Atoms.back().Value - int64_t{FirstMarker};
  return Offset >= 0 && Offset / MarkerStep < WordsEnd
             ? std::optional<unsigned>(Offset / MarkerStep)
             : std::nullopt;
}

std::string prepareProbe(const std::string &Path, const std::string &Cubin,
                         std::string HostCode, sass::Assembler &Tool) {
  const cubin::CubinEditor File(Cubin);
  ProbeDeclarations Declared;
  Declared.Image.HostCode = std::move(HostCode);
  const auto Variables = placeVariables(File, Declared);
  const profile::Probe Info = Declared.describe(Path);
  const std::vector<StoredFunction> Kernels =
      extract(File, File.functions(), Tool);
  std::string Prepared;
  ByteWriter Out(Prepared);
  Out(Info.Path, Info.Hooks, Info.Counters, Info.Image);
  for (const ProbeHook &Hook : Declared.Hooks) {
    Out(std::string_view(reinterpret_cast<const char *>(&Hook.At),
                         sizeof Hook.At));
    for (const char *Prefix : Prefixes) {
      HookBody Body;
      try {
        Body = makeHookBody(File,
                            *std::ranges::find(Kernels, Prefix + Hook.Name,
                                               [](const StoredFunction &F) {
                                                 return F.Of.Name;
                                               }),
                            Variables);
        survey(Body);
      } catch (const Error &Why) {
        throw Error("the hook " + Hook.Name + " " + Why.what());
      }
      Hook.checkUses(Body.Read, Body.Written);
      Out(Body.FrameBytes);
      writeLines(Out, Body.Lines);
      writeLines(Out, Body.Routines);
    }
  }
  writeExamples(Out, Kernels, Tool);
  return Prepared;
}

MachineProbe::MachineProbe(std::string_view Prepared, sass::Assembler &Tool) {
  ByteReader In(Prepared);
  In(Info.Path, Info.Hooks, Info.Counters, Info.Image);
  for (const std::string &Name : Info.Hooks) {
    Hooks.emplace_back(Name, In.take<std::string>());
    for (HookBody &Body : Bodies.emplace_back()) {
      In(Body.FrameBytes);
      Body.Lines = readLines(In);
      Body.Routines = readLines(In);
      survey(Body);
    }
  }
  showExamples(In, Tool);
}

} // namespace cf::rewrite
