// Copies and zeroes aggregates in the widest accesses that their alignment
// allows. clang leaves that to the back end, which moves 8 bytes at a time, or
// single bytes from 128 on, and keeps a temporary in local memory for it.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

constexpr uint64_t WidestAccess = 16;
/// A longer copy is a loop. To or from a local variable, which a loop would
/// keep out of registers, the second limit holds.
constexpr uint64_t MostStraightBytes = 128, MostLocalBytes = 512;

const AllocaInst *localVariableOf(const Value *Pointer) {
  return dyn_cast<AllocaInst>(getUnderlyingObject(Pointer));
}

/// The type of all the numbers that T consists of, if they have just one.
Type *soleElementOf(Type *T) {
  if (T->isIntegerTy() || T->isFloatingPointTy())
    return T;
  Type *Sole = nullptr;
  for (Type *Part : T->subtypes()) {
    Type *Element = soleElementOf(Part);
    if (!Element || (Sole && Element != Sole))
      return nullptr;
    Sole = Element;
  }
  return Sole;
}

SmallVector<MemIntrinsic *> copiesIn(Function &F) {
  SmallVector<MemIntrinsic *> Copies;
  for (Instruction &I : instructions(F))
    if (auto *Copy = dyn_cast<MemIntrinsic>(&I); Copy && !Copy->isVolatile())
      Copies.push_back(Copy);
  return Copies;
}

/// One end of a copy.
struct Place {
  Value *Start = nullptr;
  Align Aligned;

  Place at(IRBuilderBase &Builder, uint64_t Offset) const {
    return {Builder.CreateInBoundsPtrAdd(Start, Builder.getInt64(Offset)),
            commonAlignment(Aligned, Offset)};
  }
};

Value *loadElements(IRBuilderBase &Builder, FixedVectorType *Vector,
                    Place From) {
  Value *All = PoisonValue::get(Vector);
  for (uint64_t At = 0; At < Vector->getNumElements(); ++At) {
    Place One = From.at(Builder, At * Vector->getScalarSizeInBits() / 8);
    All = Builder.CreateInsertElement(
        All,
        Builder.CreateAlignedLoad(Vector->getElementType(), One.Start,
                                  One.Aligned),
        At);
  }
  return All;
}

void storeElements(IRBuilderBase &Builder, Value *All, Place To) {
  const auto *Vector = cast<FixedVectorType>(All->getType());
  for (uint64_t At = 0; At < Vector->getNumElements(); ++At) {
    Place One = To.at(Builder, At * Vector->getScalarSizeInBits() / 8);
    Builder.CreateAlignedStore(Builder.CreateExtractElement(All, At), One.Start,
                               One.Aligned);
  }
}

bool copyLocalAsVectors(MemCpyInst &Copy) {
  const AllocaInst *Into = localVariableOf(Copy.getDest());
  const AllocaInst *OutOf = localVariableOf(Copy.getSource());
  const auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  // A constant source is an initialiser, which LLVM may read in place.
  if (!Length || !Into == !OutOf || isa<Constant>(Copy.getSource()))
    return false;
  const Place To{Copy.getRawDest(), Copy.getDestAlign().valueOrOne()};
  const Place From{Copy.getRawSource(), Copy.getSourceAlign().valueOrOne()};
  Type *Element = soleElementOf((Into ? Into : OutOf)->getAllocatedType());
  const uint64_t Bytes = Length->getZExtValue();
  const uint64_t Width =
      commonAlignment((Into ? From : To).Aligned, Bytes | WidestAccess).value();
  if (!Element || Bytes > MostStraightBytes ||
      Width * 8 <= Element->getScalarSizeInBits())
    return false;

  IRBuilder<> Builder(&Copy);
  auto *Vector =
      FixedVectorType::get(Element, Width * 8 / Element->getScalarSizeInBits());
  for (uint64_t Offset = 0; Offset < Bytes; Offset += Width) {
    const Place Source = From.at(Builder, Offset),
                Dest = To.at(Builder, Offset);
    if (Into)
      storeElements(
          Builder,
          Builder.CreateAlignedLoad(Vector, Source.Start, Source.Aligned),
          Dest);
    else
      Builder.CreateAlignedStore(loadElements(Builder, Vector, Source),
                                 Dest.Start, Dest.Aligned);
  }
  Copy.eraseFromParent();
  return true;
}

/// Writes one copy or fill as loads and stores.
class Expansion {
public:
  explicit Expansion(MemIntrinsic &Copy) : Copy(Copy), Builder(&Copy) {
    To = placeOf(Copy.getRawDest(), Copy.getDestAlign());
    Width = std::min(WidestAccess, To.Aligned.value());
    if (auto *Transfer = dyn_cast<MemTransferInst>(&Copy)) {
      From = placeOf(Transfer->getRawSource(), Transfer->getSourceAlign());
      Width = std::min(Width, From.Aligned.value());
    }
  }

  bool run() {
    Value *Length = Copy.getLength();
    const auto *Known = dyn_cast<ConstantInt>(Length);
    if (Known && Known->getZExtValue() <=
                     (HasLocalEnd ? MostLocalBytes : MostStraightBytes)) {
      moveRange(0, Known->getZExtValue());
    } else if (isa<MemMoveInst>(Copy)) {
      return false;
    } else if (Known) {
      moveInLoop();
      moveRange(alignDown(Known->getZExtValue(), Width), Known->getZExtValue());
    } else {
      const unsigned Zeros = computeKnownBits(Length, Copy.getDataLayout())
                                 .countMinTrailingZeros();
      Width = std::min(Width, uint64_t(1) << std::min(Zeros, 4U));
      moveInLoop();
    }
    Copy.eraseFromParent();
    return true;
  }

private:
  /// Only a local variable is aligned further: padding would grow a kernel's
  /// shared memory.
  Place placeOf(Value *Pointer, MaybeAlign Declared) {
    const bool IsLocal = localVariableOf(Pointer) != nullptr;
    HasLocalEnd |= IsLocal;
    const Align Known = getOrEnforceKnownAlignment(
        Pointer, IsLocal ? MaybeAlign(WidestAccess) : MaybeAlign(),
        Copy.getDataLayout());
    return {Pointer, std::max(Known, Declared.valueOrOne())};
  }

  Value *read(Place Source, uint64_t Bytes) {
    Type *Word = Builder.getIntNTy(std::min<uint64_t>(Bytes, 4) * 8);
    Type *Piece = Bytes <= 4 ? Word : FixedVectorType::get(Word, Bytes / 4);
    const auto *Fill = dyn_cast<MemSetInst>(&Copy);
    if (!Fill)
      return Builder.CreateAlignedLoad(Piece, Source.Start, Source.Aligned);
    Value *Repeated = Builder.CreateMul(
        Builder.CreateZExt(Fill->getValue(), Word),
        ConstantInt::get(
            Word, APInt::getSplat(Word->getIntegerBitWidth(), APInt(8, 1))));
    return Bytes <= 4 ? Repeated
                      : Builder.CreateVectorSplat(Bytes / 4, Repeated);
  }

  /// All loads come first, so that they wait together and may overlap the
  /// stores.
  void moveRange(uint64_t Begin, uint64_t End) {
    SmallVector<std::pair<Value *, uint64_t>> Pieces;
    for (uint64_t Offset = Begin; Offset < End;) {
      const uint64_t Bytes = std::min(Width, bit_floor(End - Offset));
      Pieces.emplace_back(
          read(From.Start ? From.at(Builder, Offset) : From, Bytes), Offset);
      Offset += Bytes;
    }
    for (auto [Piece, Offset] : Pieces) {
      const Place Dest = To.at(Builder, Offset);
      Builder.CreateAlignedStore(Piece, Dest.Start, Dest.Aligned);
    }
  }

  void moveInLoop() {
    Value *Trips = Builder.CreateLShr(Copy.getLength(), Log2_64(Width));
    Instruction *Before = &Copy;
    if (!isa<Constant>(Trips))
      Before = SplitBlockAndInsertIfThen(Builder.CreateIsNotNull(Trips),
                                         Copy.getIterator(), false);
    auto [Body, Trip] =
        SplitBlockAndInsertSimpleForLoop(Trips, Before->getIterator());
    Builder.SetInsertPoint(Body);
    Builder.SetCurrentDebugLocation(Copy.getDebugLoc());
    Value *Offset = Builder.CreateShl(Trip, Log2_64(Width), "", true, true);
    auto Advanced = [&](Place Base) {
      return Place{Base.Start ? Builder.CreateInBoundsPtrAdd(Base.Start, Offset)
                              : nullptr,
                   Align(Width)};
    };
    Builder.CreateAlignedStore(read(Advanced(From), Width), Advanced(To).Start,
                               Align(Width));
    Builder.SetInsertPoint(&Copy);
  }

  MemIntrinsic &Copy;
  IRBuilder<> Builder;
  Place To, From;
  uint64_t Width = 1;
  bool HasLocalEnd = false;
};

} // namespace

/// Runs before LLVM splits a variable into its members. It would split its
/// copies too, and then drop or move some of the parts.
bool copyLocalsAsVectors(Function &F) {
  bool Changed = false;
  for (MemIntrinsic *Copy : copiesIn(F))
    if (auto *Plain = dyn_cast<MemCpyInst>(Copy))
      Changed |= copyLocalAsVectors(*Plain);
  return Changed;
}

/// Runs after all inlining, when LLVM has removed the copies that it can.
bool expandCopies(Function &F) {
  bool Changed = false;
  for (MemIntrinsic *Copy : copiesIn(F))
    Changed |= Expansion(*Copy).run();
  return Changed;
}

bool alignLocalArrays(Function &F) {
  for (Instruction &I : F.getEntryBlock())
    if (auto *Array = dyn_cast<AllocaInst>(&I))
      if (std::optional<TypeSize> Bytes =
              Array->getAllocationSize(F.getDataLayout());
          Bytes && *Bytes >= 2 * WidestAccess)
        Array->setAlignment(std::max(Array->getAlign(), Align(WidestAccess)));
  return true;
}

} // namespace cf::passes::nvcc
