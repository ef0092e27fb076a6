// Gives inline PTX its registers and guards. Operation does the rest, and
// lifting/ has taken out the branches.

#include "passes/cpu/instructions/InlinePtx.h"

#include "isa/ptx/OpcodeTable.h"
#include "isa/ptx/Scopes.h"
#include "passes/core/InlinePtx.h"
#include "passes/cpu/addresses/Addresses.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

using Kind = ptx::Statement::Kind;

std::string operandName(size_t Index) {
  return "%__cf_operand_" + std::to_string(Index);
}

/// The parts of `{a, b}` or of `d|p`.
SmallVector<StringRef, 4> spread(StringRef Operand) {
  SmallVector<StringRef, 4> Parts;
  SplitString(Operand, Parts, "{},|");
  for (StringRef &Part : Parts)
    Part = Part.trim();
  erase(Parts, "");
  return Parts;
}

Constant *parseLiteral(IRBuilderBase &B, StringRef Text) {
  bool IsNegative = Text.consume_front("-");
  Text = Text.ltrim();
  uint64_t Number = 0;
  double Real = 0;
  if (Text.empty() || !(isDigit(Text.front()) || Text.front() == '.'))
    return nullptr;
  if (Text.size() == 10 && Text.starts_with_insensitive("0f") &&
      !Text.drop_front(2).getAsInteger(16, Number))
    return B.getInt32(Number ^ uint64_t{IsNegative} << 31);
  if (Text.size() == 18 && Text.starts_with_insensitive("0d") &&
      !Text.drop_front(2).getAsInteger(16, Number))
    Real = bit_cast<double>(Number);
  else if (!Text.rtrim("uU").getAsInteger(0, Number))
    return B.getInt64(IsNegative ? -Number : Number);
  else if (Text.getAsDouble(Real))
    return nullptr;
  return ConstantFP::get(B.getDoubleTy(), IsNegative ? -Real : Real);
}

} // namespace

AllocaInst *InlinePtx::makeRegister(unsigned Bits) {
  IRBuilder<> Entry(Code.prologueEnd());
  AllocaInst *Register = Entry.CreateAlloca(B.getIntNTy(Bits));
  Entry.CreateStore(B.getIntN(Bits, 0), Register);
  return AllRegisters.emplace_back(Register);
}

AllocaInst *InlinePtx::findRegister(StringRef Name) const {
  for (const Scope &S : reverse(Scopes))
    if (AllocaInst *Register = S.lookup(Name))
      return Register;
  return nullptr;
}

bool InlinePtx::bindOperands(SmallVectorImpl<std::string> &Names) {
  const auto *Asm = cast<InlineAsm>(Current->getCalledOperand());
  const DataLayout &Layout = Code.F.getDataLayout();
  StringMap<AllocaInst *> &Registers = Scopes.front();
  unsigned Inputs = 0;
  for (const InlineAsm::ConstraintInfo &Operand : Asm->ParseConstraints()) {
    if (Operand.Type == InlineAsm::isClobber)
      continue;
    if (Operand.isIndirect || Operand.Codes.empty())
      return false;
    std::string Name = operandName(Names.size());
    if (Operand.Type == InlineAsm::isOutput) {
      Type *T = Current->getType();
      if (T->isStructTy())
        T = T->getStructElementType(Names.size());
      Registers[Name] = makeRegister(Layout.getTypeSizeInBits(T));
      Names.push_back(Name);
      continue;
    }

    Value *Input = Current->getArgOperand(Inputs++);
    StringRef Class = Operand.Codes.front();
    size_t Tied = 0;
    if (isa<ConstantInt>(Input) && (Class == "n" || Class == "i")) {
      Names.push_back(toString(cast<ConstantInt>(Input)->getValue(), 10,
                               !Input->getType()->isIntegerTy(1)));
      continue;
    }
    if (!Class.getAsInteger(10, Tied))
      Name = operandName(Tied);
    else
      Registers[Name] =
          makeRegister(Layout.getTypeSizeInBits(Input->getType()));
    AllocaInst *Register = Registers[Name];
    B.CreateStore(fromBits(B, Input, Register->getAllocatedType()), Register);
    Names.push_back(Name);
  }
  return true;
}

/// `.reg .b32 a, b<4>;`
bool InlinePtx::declare(const ptx::Statement &S) {
  if (S.Opcode == ".pragma")
    return true;
  StringRef Text = S.Operands;
  if (S.Opcode != ".reg" || !Text.consume_front("."))
    return false;
  StringRef TypeName = Text.take_while(isAlnum);
  std::optional<PtxType> T = PtxType::parse(TypeName);
  if (!T)
    return false;
  for (StringRef Name : spread(Text.drop_front(TypeName.size()))) {
    auto [Stem, Suffix] = Name.split('<');
    unsigned Count = 0;
    if (Suffix.empty())
      Scopes.back()[Name] = makeRegister(T->allBits());
    else if (Suffix.rtrim('>').getAsInteger(10, Count))
      return false;
    for (unsigned I = 0; I < Count; ++I)
      Scopes.back()[(Stem + Twine(I)).str()] = makeRegister(T->allBits());
  }
  return true;
}

Value *InlinePtx::read(StringRef Operand) {
  Operand = Operand.trim();
  if (Operand.consume_front("!")) {
    Value *Truth = read(Operand);
    return Truth ? B.CreateIsNull(Truth) : nullptr;
  }
  if (Operand.consume_front("[") || Operand.consume_front("("))
    return readAddress(Operand.drop_back());
  if (AllocaInst *Register = findRegister(Operand))
    return B.CreateLoad(Register->getAllocatedType(), Register);
  if (Operand.consume_front("%"))
    return Code.specialRegister(B, Operand);
  if (Operand == "WARP_SZ")
    return B.getInt32(abi::cpu::WarpSize);
  if (Constant *Literal = parseLiteral(B, Operand))
    return Literal;
  return Code.F.getParent()->getNamedGlobal(
      (abi::cpu::DevicePrefix + Operand).str());
}

Value *InlinePtx::readAddress(StringRef Sum) {
  Value *Address = nullptr;
  for (StringRef Product : split(Sum, '+')) {
    Value *Term = nullptr;
    for (StringRef Factor : split(Product, '*')) {
      Value *V = read(Factor);
      if (!V)
        return nullptr;
      V = asBits(B, V, 64);
      Term = Term ? B.CreateMul(Term, V) : V;
    }
    Address = Address ? B.CreateAdd(Address, Term) : Term;
  }
  return Address;
}

bool InlinePtx::run(const ptx::Statement &S) {
  Operation Op(Code, B, S.Opcode);
  auto Reject = [&, Family = Op.family()](const Twine &Detail = "") {
    Code.Lines.reject(*Current,
                      "the " + Family + " '" + S.Opcode + "'" + Detail);
    return false;
  };
  Value *Guard = S.Guard.empty() ? nullptr : read(S.Guard);
  if (!S.Guard.empty() && (!Guard || !Guard->getType()->isIntegerTy(1)))
    return Reject();
  if (ptx::isJump(S))
    return Reject(", since it leaves its asm statement");
  markInlineAddresses(B, *Current, S, Guard,
                      [&](StringRef Operand) { return read(Operand); });
  if (Guard) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Guard, Current->getIterator(),
                                               /*Unreachable=*/false));
    B.SetCurrentDebugLocation(Current->getDebugLoc());
  }

  // These three may begin with a literal, as `cp.async.wait_group 0` does.
  bool HasResult =
      !is_contained({"cp", "pmevent", "setmaxnreg"}, Op.Mnemonic) &&
      !ptx::hasTrait(S.Opcode, ptx::Trait::HasNoResult);
  SmallVector<StringRef, 4> Destinations;
  for (auto [Index, Operand] : enumerate(S.splitOperands())) {
    if (Index == 0 && HasResult && !Operand.starts_with("[")) {
      Destinations = spread(Operand);
      continue;
    }
    for (StringRef Part : spread(Operand))
      if (!Op.Sources.emplace_back(read(Part)))
        return Part.contains("__cf_operand")
                   ? Reject()
                   : Reject(" with the operand '" + Part + "'");
  }
  auto FindCarry = [&] { return Carry ? Carry : Carry = makeRegister(1); };
  Op.Carry = FindCarry;
  Op.Destinations = Destinations.size();
  Op.IsVolatile =
      cast<InlineAsm>(Current->getCalledOperand())->hasSideEffects();
  if (!Op.emit())
    return Reject();

  bool IsSigned = !Op.Types.empty() && Op.Types[0].isSigned();
  for (auto [Name, Result] : zip(Destinations, Op.Results)) {
    if (AllocaInst *Register = findRegister(Name))
      B.CreateStore(asBits(B, Result,
                           Register->getAllocatedType()->getIntegerBitWidth(),
                           IsSigned),
                    Register);
    else if (Name != "_")
      return Reject();
  }
  return true;
}

void InlinePtx::translate(CallInst &Call) {
  Current = &Call;
  B.SetInsertPoint(Current);
  SmallVector<std::string> Names;
  if (!bindOperands(Names))
    return Code.Lines.reject(Call, "inline PTX with a memory operand");

  for (const ptx::Statement &S : ptx::parseStatements(
           expandTemplate(inlinePtxOf(Call), Names, /*Unique=*/0))) {
    if (S.Is == Kind::OpenScope) {
      Scopes.emplace_back();
    } else if (S.Is == Kind::CloseScope && Scopes.size() > 1) {
      Scopes.pop_back();
    } else if (S.Is == Kind::Directive && !declare(S)) {
      return Code.Lines.reject(Call, "the PTX directive '" + S.Opcode + " " +
                                         S.Operands + "'");
    } else if (S.Is == Kind::Instruction && !run(S)) {
      return;
    }
    B.SetInsertPoint(Current);
  }

  SmallVector<Value *> Outputs;
  for (StringRef Name : ArrayRef(Names).take_front(resultCount(Call)))
    Outputs.push_back(read(Name));
  replaceCall(Call, Outputs);
}

void InlinePtx::finish() {
  if (AllRegisters.empty())
    return;
  DominatorTree Dominators(Code.F);
  PromoteMemToReg(AllRegisters, Dominators);
}

} // namespace cf::passes::cpu
