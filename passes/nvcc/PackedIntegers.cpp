// clang writes __vadd4 and its kin as PTX's video instructions, which ptxas
// emulates one byte at a time. This works on all the parts of a word at once.

#include "passes/nvcc/NvccPasses.h"

#include "passes/core/InlinePtx.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

/// Arithmetic on the bytes or halves of a word. A "flag" is a part's top bit.
class PackedWord {
public:
  PackedWord(Instruction &At, unsigned Parts, bool IsSigned)
      : B(&At), Bits(32 / Parts), IsSigned(IsSigned),
        Top(B.getInt(APInt::getSplat(32, APInt::getSignMask(Bits)))),
        Rest(B.CreateNot(Top)) {}

  /// Returns null for an operation that is best left to ptxas.
  Value *compute(StringRef Operation, StringRef Modifier, Value *X, Value *Y) {
    if (Operation == "set")
      return B.CreateLShr(compare(Modifier, X, Y), Bits - 1);
    if (Modifier == "sat" && (Operation == "add" || Operation == "sub"))
      return saturate(Operation == "add", X, Y);
    if (!Modifier.empty())
      return nullptr;
    if (Operation == "add")
      return add(X, Y);
    if (Operation == "sub")
      return subtract(X, Y);
    if (Operation == "min" || Operation == "max")
      return extreme(Operation == "max", X, Y);
    if (Operation == "avrg" && !IsSigned)
      return B.CreateSub(B.CreateOr(X, Y), halfDifference(X, Y));
    // The chip has an instruction for unsigned bytes.
    if (Operation == "absdiff" && (IsSigned || Bits == 16))
      return subtract(extreme(true, X, Y), extreme(false, X, Y));
    return nullptr;
  }

private:
  Value *add(Value *X, Value *Y) {
    Value *Low = B.CreateAdd(B.CreateAnd(X, Rest), B.CreateAnd(Y, Rest));
    return B.CreateXor(Low, B.CreateAnd(B.CreateXor(X, Y), Top));
  }

  Value *subtract(Value *X, Value *Y) {
    Value *Low = B.CreateSub(B.CreateOr(X, Top), B.CreateAnd(Y, Rest));
    return B.CreateXor(Low, B.CreateAnd(B.CreateNot(B.CreateXor(X, Y)), Top));
  }

  Value *halfDifference(Value *X, Value *Y) {
    return B.CreateAnd(B.CreateLShr(B.CreateXor(X, Y), 1), Rest);
  }

  /// Flags the parts whose unsigned sum overflows.
  Value *carries(Value *X, Value *Y) {
    Value *Mean = B.CreateAdd(B.CreateAnd(X, Y), halfDifference(X, Y));
    return B.CreateAnd(Mean, Top);
  }

  Value *less(Value *X, Value *Y) {
    return IsSigned ? carries(B.CreateXor(X, Rest), B.CreateXor(Y, Top))
                    : carries(B.CreateNot(X), Y);
  }

  Value *compare(StringRef Relation, Value *X, Value *Y) {
    if (Relation == "gt" || Relation == "le")
      std::swap(X, Y);
    Value *Flags = Relation == "eq" || Relation == "ne"
                       ? carries(B.CreateXor(X, Y), B.getInt32(~0U))
                       : less(X, Y);
    return is_contained({"eq", "le", "ge"}, Relation) ? B.CreateXor(Flags, Top)
                                                      : Flags;
  }

  /// Fills each part with its flag.
  Value *spread(Value *Flags) {
    return B.CreateIntrinsic(
        Intrinsic::nvvm_prmt,
        {Flags, B.getInt32(0), B.getInt32(Bits == 8 ? 0xba98 : 0xbb99)});
  }

  Value *choose(Value *Flags, Value *IfSet, Value *Otherwise) {
    return B.CreateXor(
        Otherwise, B.CreateAnd(B.CreateXor(IfSet, Otherwise), spread(Flags)));
  }

  Value *extreme(bool Greater, Value *X, Value *Y) {
    return Greater ? choose(less(X, Y), Y, X) : choose(less(X, Y), X, Y);
  }

  Value *saturate(bool Adds, Value *X, Value *Y) {
    Value *Wrapped = Adds ? add(X, Y) : subtract(X, Y);
    if (!IsSigned)
      return Adds ? B.CreateOr(Wrapped, spread(carries(X, Y)))
                  : B.CreateAnd(Wrapped, B.CreateNot(spread(less(X, Y))));
    Value *Unlike = B.CreateXor(X, Y);
    Value *Overflows = B.CreateAnd(Adds ? B.CreateNot(Unlike) : Unlike,
                                   B.CreateXor(X, Wrapped));
    return choose(Overflows, B.CreateXor(spread(X), Rest), Wrapped);
  }

  IRBuilder<> B;
  unsigned Bits;
  bool IsSigned;
  Value *Top, *Rest;
};

} // namespace

void lowerPackedIntegers(Module &M) {
  static const Regex Video(R"(^v([a-z]+)([24])(\.[su])32(\.[su]32)+\.?([a-z]*))"
                           R"( \$0,\$1,\$2,\$3;$)");
  for (Function &F : M) {
    // clang's own functions are static, and their names start with `__v`.
    if (!F.getName().starts_with("_ZL") || !F.getName().contains("__v"))
      continue;
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (SmallVector<StringRef> Parts; Video.match(inlinePtxOf(I), &Parts))
        if (Value *Result =
                PackedWord(I, Parts[2] == "2" ? 2 : 4, Parts[3] == ".s")
                    .compute(Parts[1], Parts[5], I.getOperand(0),
                             I.getOperand(1))) {
          I.replaceAllUsesWith(Result);
          I.eraseFromParent();
        }
  }
}

} // namespace cf::passes::nvcc
