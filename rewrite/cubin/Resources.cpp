#include "rewrite/cubin/Resources.h"

#include "isa/cubin/Cubin.h"
#include "isa/sass/analysis/Liveness.h"

#include "llvm/Support/MathExtras.h"

#include <fmt/format.h>
#include <set>

namespace cf::rewrite {
namespace {

using cubin::Attribute;
using cubin::CubinEditor;

constexpr unsigned MostRegisters = 255;
using sass::ReservedRegisters;

struct Needs {
  unsigned Registers = 0;
  /// With setmaxnreg, warps share out what the kernel was launched with.
  bool SharesRegisters = false;
  unsigned Barriers = 0;
  bool ReadsCtaidZ = false;
  bool CallsOut = false;

  explicit Needs(const sass::Function &F)
      : Registers(sass::registersUsed(F) + ReservedRegisters) {
    constexpr unsigned AllBarriers = 16;
    for (const sass::Line &L : F.Lines) {
      const sass::Instruction &I = L.Text;
      CallsOut |= sass::leavesFunction(I) || I.Opcode.empty();
      if (I.Operands.empty())
        continue;
      ReadsCtaidZ |= I.Operands.back().Pattern == "SR_CTAID.Z";
      SharesRegisters |= I.is("USETMAXREG");
      if (I.is("BAR"))
        Barriers =
            std::max<unsigned>(Barriers, I.Operands[0].isNumber()
                                             ? I.Operands[0].Atoms[0].Value + 1
                                             : AllBarriers);
    }
  }
};

Attribute *findAttribute(std::vector<Attribute> &All, uint8_t Of) {
  const auto Found = std::ranges::find(All, Of, &Attribute::Of);
  return Found == All.end() ? nullptr : &*Found;
}

void setRegisters(CubinEditor &File, const CubinEditor::Function &F,
                  unsigned Count, std::vector<Attribute> &Attributes) {
  constexpr uint64_t RegistersOfSm = 65536;
  // Registers go to whole warps in steps of 8, and warps to an SM's four parts.
  constexpr uint64_t ThreadStep = 4 * 32;
  for (const uint8_t Bound :
       {Attribute::MostThreads, Attribute::RequiredThreads})
    if (const Attribute *A = findAttribute(Attributes, Bound);
        A && A->Words.size() == 3)
      if (const uint64_t Threads =
              uint64_t{A->Words[0]} * A->Words[1] * A->Words[2];
          Count > File.registers(F) &&
          llvm::alignTo(Threads, ThreadStep) * llvm::alignTo(Count, 8) >
              RegistersOfSm)
        throw Error(fmt::format("with {} registers, {} could not be launched "
                                "with the {} threads of its launch bounds",
                                Count, sass::escapeName(F.Name), Threads));
  if (Attribute *Limit = findAttribute(Attributes, Attribute::RegisterLimit))
    Limit->Value = std::max<unsigned>(Limit->Value, Count);
  File.setRegisters(F, Count);
}

void setBarriers(CubinEditor &File, const CubinEditor::Function &F,
                 unsigned Count, std::vector<Attribute> &Attributes) {
  // The first version of the format has the count in the section's flags.
  constexpr unsigned Shift = 20;
  constexpr uint64_t Mask = 0x7f;
  if (uint64_t &Flags = File.Elf.Sections[F.Section].Header.sh_flags;
      File.Elf.Header.e_ident[llvm::ELF::EI_ABIVERSION] <
      llvm::ELF::ELFABIVERSION_CUDA_V2)
    Flags = (Flags & ~(Mask << Shift)) |
            std::max<uint64_t>(Flags >> Shift & Mask, Count) << Shift;
  else if (Attribute *A = findAttribute(Attributes, Attribute::Barriers))
    A->Value = std::max<unsigned>(A->Value, Count);
  else
    Attributes.push_back(
        {Attribute::Byte, Attribute::Barriers, static_cast<uint16_t>(Count)});
}

} // namespace

Callers::Callers(std::string_view Bytes, const CubinEditor &File)
    : Direct(File.Symbols.size()) {
  for (uint32_t Caller = 0;
       const std::vector<uint32_t> &Callees : cubin::Cubin(Bytes).callees()) {
    for (const uint32_t Callee : Callees)
      Direct[Callee].push_back(Caller);
    ++Caller;
  }
  for (const CubinEditor::Function &F : File.functions())
    Functions.emplace(F.Symbol, F);
}

std::vector<CubinEditor::Function> Callers::of(uint32_t Symbol) const {
  std::vector<CubinEditor::Function> Found;
  std::set<uint32_t> Seen = {Symbol};
  for (std::vector<uint32_t> Open = {Symbol}; !Open.empty();) {
    const uint32_t Callee = Open.back();
    Open.pop_back();
    for (const uint32_t Caller : Direct[Callee])
      if (Seen.insert(Caller).second) {
        Open.push_back(Caller);
        if (Functions.contains(Caller))
          Found.push_back(Functions.at(Caller));
      }
  }
  return Found;
}

void reserveResources(CubinEditor &File, const EditedFunction &F,
                      const std::vector<CubinEditor::Function> &CalledBy) {
  const Needs Old(F.Old.Code);
  const Needs New(F.Code);
  const unsigned Had = File.registers(F.Old.Of).value_or(0);
  const bool Grows = New.Registers > Old.Registers && !New.SharesRegisters;
  const bool Shrinks = New.Registers < Old.Registers && Had == Old.Registers &&
                       !New.CallsOut && !New.SharesRegisters;
  if (Grows && New.Registers > MostRegisters)
    throw Error(fmt::format(
        "the function uses R{}, but the last that it can have is R{}",
        New.Registers - ReservedRegisters - 1,
        MostRegisters - ReservedRegisters - 1));

  std::vector<CubinEditor::Function> All = CalledBy;
  All.push_back(F.Old.Of);
  for (const CubinEditor::Function &Next : All) {
    std::vector<Attribute> Attributes = File.attributes(Next);
    if ((Grows && New.Registers > File.registers(Next)) ||
        (Shrinks && &Next == &All.back()))
      setRegisters(File, Next, New.Registers, Attributes);
    if (New.Barriers > Old.Barriers)
      setBarriers(File, Next, New.Barriers, Attributes);
    if (New.ReadsCtaidZ && !Old.ReadsCtaidZ &&
        !findAttribute(Attributes, Attribute::UsesCtaidZ))
      Attributes.push_back({Attribute::Flag, Attribute::UsesCtaidZ});
    File.setAttributes(Next, Attributes);
  }
}

} // namespace cf::rewrite
