#include "passes/probes/PtxSites.h"

#include "isa/ptx/OpcodeTable.h"
#include "passes/core/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// Repeats in IR the steps by which a piece finds its addresses and guards.
class PieceValues {
public:
  explicit PieceValues(CallBase &Call) : Builder(&Call) {
    // Operands are numbered with the results first.
    const auto All =
        cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints();
    const unsigned Results = count_if(
        All, [](const auto &C) { return C.Type == InlineAsm::isOutput; });
    for (unsigned Number = 0; Number < Results + Call.arg_size(); ++Number)
      if (const int From =
              Number < Results ? All[Number].MatchingInput : int(Number);
          From >= 0)
        Known["$" + utostr(Number)] = Call.getArgOperand(From - Results);
  }

  /// Null if it is not known. `{a, b}` gives a vector.
  Value *of(StringRef Operand) {
    Operand = Operand.trim();
    if (int64_t Number = 0; !Operand.getAsInteger(0, Number))
      return Builder.getInt64(Number);
    if (!Operand.consume_front("{"))
      return Known.lookup(Operand);
    const auto Parts = ptx::splitOperands(Operand.drop_back());
    Value *All = nullptr;
    for (auto [Index, Part] : enumerate(Parts)) {
      Value *One = of(Part);
      if (!One || !VectorType::isValidElementType(One->getType()) ||
          (All && All->getType()->getScalarType() != One->getType()))
        return nullptr;
      All = All ? Builder.CreateInsertElement(All, One, Index)
                : Builder.CreateVectorSplat(Parts.size(), One);
    }
    return All;
  }

  Value *integer(StringRef Operand, unsigned Bits = 64) {
    Value *V = of(Operand);
    if (V && V->getType()->isPointerTy())
      V = Builder.CreatePtrToInt(V, Builder.getInt64Ty());
    return V && V->getType()->isIntegerTy()
               ? Builder.CreateZExtOrTrunc(V, Builder.getIntNTy(Bits))
               : nullptr;
  }

  /// Of `[base]` or `[base+offset]`.
  Value *address(StringRef Operand) {
    const auto [Base, Offset] = Operand.trim("[]").split('+');
    Value *Start = integer(Base);
    Value *Step = Offset.empty() ? Builder.getInt64(0) : of(Offset);
    return Start && isa_and_nonnull<ConstantInt>(Step)
               ? Builder.CreateAdd(Start,
                                   Builder.CreateSExt(Step, Start->getType()))
               : nullptr;
  }

  Value *guard(StringRef Guard) {
    const bool IsNegated = Guard.consume_front("!");
    Value *Holds = Guard.empty() ? Builder.getTrue() : integer(Guard, 1);
    return Holds && IsNegated ? Builder.CreateNot(Holds) : Holds;
  }

  void step(const ptx::Statement &S) {
    const auto Operands = S.splitOperands();
    if (Operands.empty() || Operands[0].starts_with('[') ||
        ptx::hasTrait(S.Opcode, ptx::Trait::HasNoResult))
      return;
    Value *Made = S.Guard.empty() ? resultOf(S.Opcode, Operands) : nullptr;
    SmallVector<StringRef> Written;
    SplitString(Operands[0], Written, "{}|, \t");
    for (const StringRef Name : Written)
      Known[Name] = Written.size() == 1 ? Made : nullptr;
  }

  IRBuilder<> Builder;

private:
  Value *resultOf(StringRef Opcode, ArrayRef<std::string_view> Operands) {
    const auto [Name, Kind] = Opcode.rsplit('.');
    unsigned Bits = 0;
    if (Operands.size() < 2 || Kind.find_first_of("bsu") != 0 ||
        Kind.drop_front().getAsInteger(10, Bits) || Bits == 0 || Bits > 64)
      return nullptr;
    Value *A = integer(Operands[1], Bits);
    Value *B = Operands.size() == 3 ? integer(Operands[2], Bits) : nullptr;
    if (!A || is_contained({"mov", "cvta.to.global", "cvt.u64"}, Name))
      return Name == "cvt.u64" && Kind[0] == 's' ? nullptr : A;
    // The low half of a generic address is its place in the window.
    if (Name == "cvt.u32" || Name == "cvta.to.shared")
      return Bits == 64 ? Builder.CreateTrunc(A, Builder.getInt32Ty())
                        : nullptr;
    if (!B || Name == "add")
      return B ? Builder.CreateAdd(A, B) : nullptr;
    const auto Test = StringSwitch<CmpInst::Predicate>(Name)
                          .Case("setp.eq", CmpInst::ICMP_EQ)
                          .Case("setp.ne", CmpInst::ICMP_NE)
                          .Case("setp.lt", CmpInst::ICMP_ULT)
                          .Case("setp.le", CmpInst::ICMP_ULE)
                          .Case("setp.gt", CmpInst::ICMP_UGT)
                          .Case("setp.ge", CmpInst::ICMP_UGE)
                          .Default(CmpInst::BAD_ICMP_PREDICATE);
    return Test == CmpInst::BAD_ICMP_PREDICATE
               ? nullptr
               : Builder.CreateICmp(
                     Kind[0] == 's' ? ICmpInst::getSignedPredicate(Test) : Test,
                     A, B);
  }

  StringMap<Value *> Known;
};

/// False if an address or the guard is not known.
bool addAccesses(SmallVectorImpl<IrSite> &Sites, const IrSite &Whole,
                 const ptx::Statement &S, const ptx::OpcodeFacts &Facts,
                 PieceValues &Values) {
  const auto Operands = S.splitOperands();
  // A copy names its destination first.
  auto Place = Operands.rbegin();
  for (const ptx::Transfer &Moved : Facts.Transfers) {
    Place = std::find_if(Place, Operands.rend(),
                         [](auto Text) { return Text.starts_with('['); });
    if (Place == Operands.rend())
      return false;
    IrSite Site = Whole;
    Site.Facts.Opcode = S.Opcode;
    Site.Facts.setAccess(Moved);
    Site.Guard = Values.guard(S.Guard);
    Site.Address = Values.address(*Place);
    if (!Site.Guard || !Site.Address)
      return false;
    if (Facts.Transfers.size() == 1) {
      for (const std::string_view Text :
           make_range(Place.base(), Operands.end()))
        if (Value *Given = Values.of(Text))
          Site.addOperand(Given);
    } else {
      const auto *Size = dyn_cast_or_null<ConstantInt>(
          Operands.size() > 2 ? Values.of(Operands[2]) : nullptr);
      if (!Size)
        return false;
      Site.Facts.Width = Size->getZExtValue();
      // The last can be a policy for the cache.
      const size_t Count =
          Operands.size() - StringRef(S.Opcode).contains("cache_hint");
      if (Moved.What == ptx::Access::Load && Count > 3) {
        Value *Read = Values.integer(Operands[3]);
        if (!Read)
          return false;
        // In place of a size, a predicate says to read nothing.
        Site.Guard = Values.Builder.CreateAnd(
            Site.Guard, Values.of(Operands[3])->getType()->isIntegerTy(1)
                            ? Values.Builder.CreateIsNull(Read)
                            : Values.Builder.CreateIsNotNull(Read));
      }
    }
    Sites.push_back(std::move(Site));
    ++Place;
  }
  return true;
}

/// Its strongest statement gives the class. Halves come as integers.
IrSite withoutAccesses(IrSite Site, CallBase &Call,
                       ArrayRef<ptx::Statement> All) {
  using enum ptx::InstructionClass;
  const auto Has = [&](std::initializer_list<ptx::InstructionClass> Classes) {
    return any_of(All, [&](const ptx::Statement &S) {
      return is_contained(Classes, ptx::factsOf(S.Opcode).Class);
    });
  };
  const auto Names = [&](StringRef Part) {
    return any_of(All, [&](const ptx::Statement &S) {
      return StringRef(S.Opcode).contains(Part);
    });
  };
  Site.Facts.Opcode = All.size() == 1 ? All[0].Opcode : "asm";
  Site.Facts.Is = any_of(All,
                         [](const ptx::Statement &S) {
                           return S.Opcode.starts_with("bar");
                         })
                      ? probe::Barrier
                  : Has({Half, Single, Double, Special}) ? probe::Float
                  : All.size() == 1 && Has({Integer})    ? probe::Integer
                                                         : probe::Other;
  if (Site.Facts.Is == probe::Float)
    Site.OfIntegers = Names(".bf16")  ? probe::Type::BF16
                      : Names(".f16") ? probe::Type::F16
                                      : probe::Type::Bits;
  Site.addResult();
  for (Value *Operand : Call.args())
    Site.addOperand(Operand);
  return Site;
}

} // namespace

SmallVector<IrSite, 1> sitesOfPtx(const IrSite &Whole, CallBase &Call) {
  std::vector<ptx::Statement> All = statementsOf(Call);
  using Kind = ptx::Statement::Kind;
  const bool Branches =
      any_of(All, [](const auto &S) { return S.Is == Kind::Label; });
  std::erase_if(All, [](const auto &S) { return S.Is != Kind::Instruction; });
  SmallVector<IrSite, 1> Sites;
  PieceValues Values(Call);
  for (const ptx::Statement &S : All) {
    if (const ptx::OpcodeFacts Facts = ptx::factsOf(S.Opcode);
        Facts.HasLaneAddresses &&
        (Branches || !addAccesses(Sites, Whole, S, Facts, Values))) {
      IrSite Unknown = withoutAccesses(Whole, Call, All);
      Unknown.HidesAccess = true;
      return {Unknown};
    }
    Values.step(S);
  }
  if (Sites.empty())
    return {withoutAccesses(Whole, Call, All)};
  if (Sites.size() == 1) {
    Sites[0].addResult();
    Sites[0].Facts.IsReplaceable &= All.size() == 1;
  }
  return Sites;
}

} // namespace cf::passes
