#include "rewrite/counting/HookBodies.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Scheduler.h"
#include "isa/sass/analysis/Timing.h"

#include <fmt/format.h>

namespace cf::rewrite {
namespace {

using sass::Atom;
using sass::Instruction;
using sass::Line;
using sass::RegisterId;

class Cleaner {
public:
  Cleaner(const cubin::CubinEditor &File, const StoredFunction &Hook,
          const std::map<uint64_t, uint64_t> &Variables)
      : File(File), Hook(Hook), Variables(Variables) {
    Code.Name = HookBody::BaseLabel;
    Spare = (sass::registersUsed(Hook.Code) + 1) / 2 * 2;
    for (const Line &L : Hook.Code.Lines)
      for (const sass::Access &A : sass::Effects(L.Text).Writes)
        if (RegisterId::kind(A.First) == Atom::Predicate)
          SparePredicate = std::max(
              SparePredicate, A.First + 1 - RegisterId::of(Atom::Predicate, 0));
  }

  HookBody clean() {
    if (!Hook.WhyFixed.empty() || !Hook.Relocations.empty())
      throw Error("has code that cannot be moved");
    for (const Line &L : Hook.Code.Lines) {
      Labels.insert(Labels.end(), L.Labels.begin(), L.Labels.end());
      take(L.Text);
    }
    dropStart();
    while (dropDeadLines()) {
    }
    HookBody Made;
    const auto FirstRoutine =
        std::ranges::find_if(Code.Lines, sass::startsRoutine);
    Made.Lines.assign(Code.Lines.begin(), FirstRoutine);
    Made.Routines.assign(FirstRoutine, Code.Lines.end());
    Made.FrameBytes = File.frameBytes(Hook.Of).value_or(0);
    return Made;
  }

private:
  void put(Instruction I) {
    Code.Lines.push_back({std::exchange(Labels, {}), std::move(I)});
  }
  /// Under the guard of Like.
  template <typename... Ts>
  void put(const Instruction &Like, fmt::format_string<Ts...> Format,
           Ts &&...Values) {
    Instruction I = sass::parseInstruction(
        fmt::format(Format, std::forward<Ts>(Values)...));
    I.Guard = Like.Guard;
    put(std::move(I));
  }

  void take(Instruction I) {
    const uint32_t Architecture = File.architecture();
    const bool IsTrap =
        I.is("BRA") && !I.isGuarded() && I.Operands.size() == 1 &&
        std::ranges::count(Labels, I.Operands[0].Named->Name) != 0;
    if (IsTrap)
      Labels.clear();
    // A yield would let the kernel's other lanes go on alone.
    if (IsTrap || I.is("NOP YIELD") ||
        (Code.Lines.empty() && !I.Operands.empty() &&
         I.Operands[0].Text == "R1"))
      return;
    if (I.is("BAR"))
      throw Error("waits at a barrier, which not all threads may reach");
    if (sass::leavesFunction(I))
      throw Error("calls a function of the driver, such as malloc or assert");
    if (!sass::canSchedule(I, Architecture) || I.is("P2R R2P BRXU"))
      throw Error("has the instruction " + I.Opcode +
                  ", which is not understood");
    for (sass::Operand &O : I.Operands) {
      if (O.has(sass::Operand::Reuse))
        O = sass::parseOperand(
            O.Text.erase(O.Text.find(".reuse"), sizeof ".reuse" - 1));
      if (O.Named && O.Named->Name == Hook.Code.Name)
        O.refer({.Name = Code.Name});
    }
    if (const std::optional<unsigned> Word = markerOf(I))
      I.Operands[I.is("LDS")] = sass::parseOperand(
          fmt::format("[{:#x}]", probe::abi::FirstMarker +
                                     (*Word * probe::abi::MarkerStep)));
    if (I.is("BRX"))
      return searchTargets(I);
    const auto Constant = std::ranges::find_if(I.Operands, [](const auto &O) {
      return O.isConstant() && O.Atoms[1].Value != 0;
    });
    if (Constant == I.Operands.end())
      put(std::move(I));
    else
      replaceConstant(I, *Constant);
  }

  /// The kernel's module lacks the table, so its register keeps the index.
  void searchTargets(const Instruction &Jump) {
    for (size_t Index = 0; Index + 1 < Jump.Targets.size(); ++Index) {
      put({}, "ISETP.EQ.AND P{}, PT, {}, {:#x}, PT", SparePredicate,
          Jump.Operands[0].Text, Index * sizeof(uint32_t));
      put({}, "@P{} BRA `({})", SparePredicate, Jump.Targets[Index]);
      Code.Lines.back().Text.Guard =
          sass::parseOperand(fmt::format("P{}", SparePredicate));
    }
    put({}, "BRA `({})", Jump.Targets.back());
  }

  /// The kernel's module has other banks.
  void replaceConstant(Instruction &I, sass::Operand &O) {
    constexpr int64_t CompilersBank = 2;
    constexpr int64_t AddressBank = 4;
    const int64_t Bank = O.Atoms[1].Value;
    const uint64_t At = O.Atoms.back().Value;
    const bool IsLoad = I.is("LDC LDCU ULDC");
    if (Bank != CompilersBank && Bank != AddressBank)
      throw Error("reads __constant__ data; make that __device__");
    if (!O.Atoms[2].isConstantRegister() && I.Opcode == "LDC" &&
        Bank == CompilersBank)
      return put(I, "MOV {}, R{}", I.Operands[0].Text, O.Atoms[2].Value);
    if (!O.Atoms[2].isConstantRegister() || (I.is("U* LDCU") && !IsLoad) ||
        (IsLoad && I.has("128 U8 S8 U16 S16")))
      throw Error("reads a constant in a way that is not understood");
    const Atom Into = IsLoad ? I.Operands[0].Atoms[0]
                             : Atom{.Is = Atom::Register, .Value = Spare};
    // An operand takes the words that it needs of a pair.
    const unsigned Words = !IsLoad ? 2 - (At / 4 % 2) : I.has("64") ? 2 : 1;
    const bool IsUniform = Into.Is == Atom::UniformRegister;
    const Instruction Guarded = IsLoad ? I : Instruction();
    for (unsigned Word = 0; Word < Words; ++Word) {
      const std::string Name = sass::registerName(Into.Is, Into.Value + Word);
      const uint64_t Place = At + (Word * sizeof(uint32_t));
      if (Bank == CompilersBank) {
        put(Guarded, "{}MOV {}, {:#x}", IsUniform ? "U" : "", Name,
            ownConstant(Place));
        continue;
      }
      const auto Variable = Variables.find(Place / 8 * 8);
      if (Variable == Variables.end())
        throw Error("uses a function of the driver, such as malloc or assert");
      put(Guarded, "{} {}, c[0x0][{:#x}]", IsLoad ? I.mnemonic() : "LDC", Name,
          HookBody::StateConstant + (Place % 8));
      const std::string_view U = IsUniform ? "U" : "";
      if (Place % 8 == 0 && Variable->second != 0)
        put(Guarded, "{0}IADD3 {1}, {2}{1}, {3:#x}, {0}RZ", U, Name,
            File.architecture() >= 100 ? fmt::format("{0}PT, {0}PT, ", U) : "",
            Variable->second);
    }
    if (IsLoad)
      return;
    const size_t First = O.Text.find("c[");
    O = sass::parseOperand(O.Text.replace(First, O.Text.rfind(']') + 1 - First,
                                          fmt::format("R{}", Spare)));
    put(I);
  }

  [[nodiscard]] uint32_t ownConstant(uint64_t At) const {
    for (const uint32_t Part : File.partsOf(Hook.Of.Section, ".nv.constant2"))
      if (const std::string &Bytes = File.Elf.Sections[Part].Bytes;
          At + sizeof(uint32_t) <= Bytes.size())
        return cubin::readAt<uint32_t>(Bytes, At);
    return 0;
  }

  void erase(size_t Index) {
    std::vector<Line> &Lines = Code.Lines;
    if (Index + 1 < Lines.size())
      std::ranges::move(Lines[Index].Labels,
                        std::back_inserter(Lines[Index + 1].Labels));
    Lines.erase(Lines.begin() + Index);
  }

  /// With the test before it, which always holds.
  void dropStart() {
    const std::vector<Line> &Lines = Code.Lines;
    const size_t Start =
        std::ranges::find_if(Lines,
                             [](const Line &L) {
                               return markerOf(L.Text) == probe::abi::Start;
                             }) -
        Lines.begin();
    if (Start == Lines.size())
      throw Error(
          "was not compiled with this version of <counterflow/probe.h>");
    const auto IsExit = [](const Line &L) { return L.Text.is("EXIT"); };
    const std::span Before(Lines.data(), Start);
    const size_t Test = std::ranges::find_if(Before, IsExit) - Before.begin();
    const bool IsAlone = !Lines[Start].Text.isGuarded() &&
                         std::ranges::count_if(Before, IsExit) == 1;
    erase(Start);
    if (IsAlone)
      erase(Test);
  }

  bool dropDeadLines() {
    const std::vector<sass::RegisterSet> Live = sass::liveRegisters(Code);
    const size_t Before = Code.Lines.size();
    for (size_t Index = Before - 1; Index-- != 0;) {
      const Instruction &I = Code.Lines[Index].Text;
      const sass::Unit U = sass::unitOf(I, File.architecture());
      const sass::RegisterSet Written = sass::setOf(sass::Effects(I).Writes);
      if ((U == sass::Unit::Arithmetic || U == sass::Unit::Uniform ||
           I.is("LDC LDCU S2R S2UR") || markerOf(I)) &&
          Written.any() && !Written[sass::StackPointer] &&
          (Written & Live[Index + 1]).none())
        erase(Index);
    }
    return Code.Lines.size() != Before;
  }

  const cubin::CubinEditor &File;
  const StoredFunction &Hook;
  const std::map<uint64_t, uint64_t> &Variables;
  sass::Function Code;
  /// For the next line.
  std::vector<std::string> Labels;
  /// The first of a pair.
  unsigned Spare = 0;
  unsigned SparePredicate = 0;
};

} // namespace

HookBody makeHookBody(const cubin::CubinEditor &File,
                      const StoredFunction &Hook,
                      const std::map<uint64_t, uint64_t> &Variables) {
  if (File.bytesOfPart(Hook.Of, ".nv.shared") != 0)
    throw Error("has __shared__ variables; make them __device__");
  return Cleaner(File, Hook, Variables).clean();
}

} // namespace cf::rewrite
