// PTX's instructions that reach memory. An asynchronous copy is done at once,
// which leaves nothing to wait for.

#include "passes/cpu/instructions/Operation.h"

using namespace llvm;
using cf::abi::cpu::MemoryBarrierOp;

namespace cf::passes::cpu {
namespace {

bool takeShared(Operation &Op) {
  return !Op.takeOneOf({"shared", "shared::cta", "shared::cluster"}).empty();
}

/// All spaces but the shared one hold the host's own addresses.
Value *pointerTo(Operation &Op, unsigned Index, bool IsShared) {
  return Op.B.CreateIntToPtr(Op.source(Index, 64),
                             Op.B.getPtrTy(IsShared ? SharedSpace : 0));
}

Value *takePointer(Operation &Op) {
  Op.takeOneOf({"global", "local", "const"});
  return pointerTo(Op, 0, takeShared(Op));
}

/// Returns whether the scope is the CTA.
bool takeScope(Operation &Op) {
  return Op.takeOneOf({"cta", "cluster", "gpu", "gl", "sys"}) == "cta";
}

bool takeOrdering(Operation &Op) {
  Op.take("mmio");
  return !Op.takeOneOf({"relaxed", "acquire", "release", "acq_rel", "sc"})
              .empty();
}

unsigned takeLength(Operation &Op) {
  StringRef Vector = Op.takeOneOf({"v2", "v4", "v8"});
  return Vector.empty() ? 1 : Vector[1] - '0';
}

/// One host instruction moves up to 16 bytes, so that a value and its flag are
/// seen together.
void emitLoadOrStore(Operation &Op) {
  IRBuilderBase &B = Op.B;
  unsigned Bits = Op.type().allBits();
  unsigned Length = takeLength(Op);
  unsigned AllBits = Bits * Length;
  Value *Pointer = takePointer(Op);
  takeScope(Op);
  bool IsVolatile = Op.take("volatile");
  bool IsOrdered = takeOrdering(Op);
  bool IsReadOnly = Op.take("nc") || Op.Mnemonic == "ldu";
  Op.takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  Op.take("weak");
  IsOrdered |= Op.IsVolatile && !IsReadOnly && Op.Mnemonic == "ld";

  Type *Whole = B.getIntNTy(AllBits);
  if (AllBits > 64)
    Whole = FixedVectorType::get(B.getInt64Ty(), AllBits / 64);
  Align Alignment(divideCeil(AllBits, 8));
  bool IsAtomic = IsOrdered && AllBits >= 8 && AllBits <= 64;
  IsVolatile |= IsOrdered && !IsAtomic;

  if (Op.Mnemonic == "st") {
    SmallVector<Value *, 4> Parts;
    for (unsigned I = 0; I < Length; ++I)
      Parts.push_back(Op.source(1 + I, Bits));
    StoreInst *Store = B.CreateAlignedStore(
        fromBits(B, joinBits(B, Parts), Whole), Pointer, Alignment, IsVolatile);
    if (IsAtomic)
      Store->setAtomic(AtomicOrdering::Release);
    return;
  }
  LoadInst *Load = B.CreateAlignedLoad(Whole, Pointer, Alignment, IsVolatile);
  if (IsAtomic)
    Load->setAtomic(AtomicOrdering::Acquire);
  Value *Loaded = asBits(B, Load, AllBits);
  for (unsigned I = 0; I < Length; ++I)
    Op.give(extractBits(B, Loaded, Bits, I));
}

AtomicRMWInst::BinOp takeAtomicKind(Operation &Op, PtxType T) {
  using RMW = AtomicRMWInst;
  if (Op.take("add"))
    return T.isFloat() ? RMW::FAdd : RMW::Add;
  if (Op.take("min"))
    return T.isFloat() ? RMW::FMin : T.isSigned() ? RMW::Min : RMW::UMin;
  if (Op.take("max"))
    return T.isFloat() ? RMW::FMax : T.isSigned() ? RMW::Max : RMW::UMax;
  static constexpr std::pair<StringLiteral, RMW::BinOp> ForIntegers[] = {
      {"and", RMW::And},   {"or", RMW::Or},        {"xor", RMW::Xor},
      {"exch", RMW::Xchg}, {"inc", RMW::UIncWrap}, {"dec", RMW::UDecWrap}};
  for (auto [Name, Kind] : ForIntegers)
    if (!T.isFloat() && Op.take(Name))
      return Kind;
  return RMW::BAD_BINOP;
}

Type *atomicType(IRBuilderBase &B, PtxType T) {
  if (!T.isFloat())
    return B.getIntNTy(T.allBits());
  Type *Lane = T.Is == PtxType::BFloat ? B.getBFloatTy() : B.getHalfTy();
  if (T.Bits > 16)
    Lane = T.Bits == 32 ? B.getFloatTy() : B.getDoubleTy();
  return T.Lanes == 1 ? Lane : FixedVectorType::get(Lane, T.Lanes);
}

void emitAtomic(Operation &Op) {
  IRBuilderBase &B = Op.B;
  constexpr auto Order = AtomicOrdering::SequentiallyConsistent;
  PtxType T = Op.type();
  unsigned Length = takeLength(Op);
  Value *Pointer = takePointer(Op);
  takeScope(Op);
  takeOrdering(Op);
  Op.take("noftz");
  if (T.Bits < 16)
    return Op.fail();
  Align Size(T.allBits() / 8);
  if (Op.take("cas")) {
    Value *Expected = Op.source(1, T);
    return Op.give(B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Pointer, Expected, Op.source(2, T), Size, Order,
                              Order),
        0));
  }
  AtomicRMWInst::BinOp Kind = takeAtomicKind(Op, T);
  if (Kind == AtomicRMWInst::BAD_BINOP)
    return Op.fail();
  for (unsigned I = 0; I < Length; ++I) {
    Value *Operand = fromBits(B, Op.source(1 + I, T), atomicType(B, T));
    Op.give(B.CreateAtomicRMW(
        Kind, B.CreatePtrAdd(Pointer, B.getInt64(I * Size.value())), Operand,
        Size, Order));
  }
}

void emitFence(Operation &Op) {
  // Such fences order asynchronous copies, which have long been done.
  if (Op.take("proxy") || Op.take("mbarrier_init"))
    return Op.takeAll();
  bool IsSequential = Op.Mnemonic == "membar" || Op.take("sc");
  takeOrdering(Op);
  Op.B.CreateFence(IsSequential ? AtomicOrdering::SequentiallyConsistent
                                : AtomicOrdering::AcquireRelease,
                   takeScope(Op) ? SyncScope::SingleThread : SyncScope::System);
}

void emitConvertAddress(Operation &Op) {
  IRBuilderBase &B = Op.B;
  bool ToSpace = Op.take("to");
  Op.takeOneOf({"global", "local", "const", "param"});
  Value *Address = Op.source(0, Op.type());
  if (takeShared(Op))
    Address = B.CreateAddrSpaceCast(pointerTo(Op, 0, !ToSpace),
                                    B.getPtrTy(ToSpace ? SharedSpace : 0));
  Op.give(Address);
}

void emitSpaceTest(Operation &Op) {
  IRBuilderBase &B = Op.B;
  LoweredFunction &Code = Op.Code;
  Module &M = *Code.F.getParent();
  Value *Pointer = pointerTo(Op, 0, /*IsShared=*/false);
  auto Within = [&](Value *Begin, Value *End) {
    Value *IsAbove = B.CreateICmpUGE(Pointer, Begin);
    return B.CreateAnd(IsAbove, B.CreateICmpULT(Pointer, End));
  };
  Value *Base = Code.sharedBase();
  Value *IsShared = Within(
      Base, B.CreatePtrAdd(Base, B.getInt64(abi::cpu::SharedWindowBytes)));
  Value *Limit =
      Code.threadField(B.getPtrTy(), offsetof(abi::cpu::Thread, StackLimit));
  Value *IsLocal =
      Within(Limit, Code.threadField(B.getPtrTy(),
                                     offsetof(abi::cpu::Thread, StackTop)));
  Constant *Constants = sectionBegin(M, ConstantSection);
  Value *IsConstant = Within(Constants, sectionEnd(M, ConstantSection));
  if (takeShared(Op))
    Op.give(IsShared);
  else if (Op.take("local"))
    Op.give(IsLocal);
  else if (Op.take("const"))
    Op.give(IsConstant);
  else if (Op.take("global"))
    Op.give(B.CreateNot(B.CreateOr({IsShared, IsLocal, IsConstant})));
}

Value *callBarrier(Operation &Op, MemoryBarrierOp Kind, Value *Object,
                   Value *Operand) {
  IRBuilderBase &B = Op.B;
  return Op.Code.call(B, Service::MemoryBarrier,
                      {B.getInt32(static_cast<uint32_t>(Kind)),
                       B.CreateAddrSpaceCast(Object, B.getPtrTy()), Operand});
}

void emitMemoryBarrier(Operation &Op) {
  IRBuilderBase &B = Op.B;
  if (Op.take("pending_count"))
    return Op.give(
        B.CreateAnd(B.CreateLShr(Op.source(0, 64), abi::cpu::BarrierCountBits),
                    maskTrailingOnes<uint64_t>(abi::cpu::BarrierCountBits)));
  Value *Object = takePointer(Op);
  takeScope(Op);
  takeOrdering(Op);
  Op.take("noComplete");
  auto Call = [&](MemoryBarrierOp Kind, Value *Operand) {
    return callBarrier(Op, Kind, Object, Operand);
  };
  if (StringRef Wait = Op.takeOneOf({"test_wait", "try_wait"}); !Wait.empty()) {
    Value *Parity = Op.take("parity")
                        ? Op.source(1, 32)
                        : asBits(B, B.CreateLShr(Op.source(1, 64), 63), 32);
    bool Blocks = Wait == "try_wait" && Op.Sources.size() == 2;
    return Op.give(B.CreateIsNotNull(
        Call(Blocks ? MemoryBarrierOp::Wait : MemoryBarrierOp::Test, Parity)));
  }
  bool Expects = Op.take("expect_tx");
  if (Expects)
    Call(MemoryBarrierOp::ExpectBytes, Op.source(1, 32));
  if (StringRef Arrive = Op.takeOneOf({"arrive", "arrive_drop"});
      !Arrive.empty())
    Op.give(Call(Arrive == "arrive" ? MemoryBarrierOp::Arrive
                                    : MemoryBarrierOp::ArriveAndDrop,
                 Expects || Op.Sources.size() < 2 ? B.getInt32(1)
                                                  : Op.source(1, 32)));
  else if (Op.take("complete_tx"))
    Call(MemoryBarrierOp::ExpectBytes, B.CreateNeg(Op.source(1, 32)));
  else if (Op.take("init"))
    Call(MemoryBarrierOp::Init, Op.source(1, 32));
  else
    Op.take("inval");
}

void emitCopy(Operation &Op) {
  IRBuilderBase &B = Op.B;
  Op.take("async");
  bool IsBulk = Op.take("bulk");
  if (!Op.takeOneOf({"commit_group", "wait_group", "wait_all", "prefetch"})
           .empty())
    return Op.takeAll();
  if (Op.take("mbarrier")) {
    Value *Object = takePointer(Op);
    Op.take("arrive");
    if (Op.take("noinc"))
      callBarrier(Op, MemoryBarrierOp::Arrive, Object, B.getInt32(1));
    return;
  }

  bool ToGlobal = Op.take("bulk_group");
  if (!takeShared(Op) || !Op.take("global"))
    return Op.fail();
  Op.takeOneOf({"ca", "cg"});
  Value *To = pointerTo(Op, 0, !ToGlobal);
  Value *From = pointerTo(Op, 1, ToGlobal);
  Value *Size = Op.source(2, 32);
  // A fourth operand limits what is read, unless it is a cache policy.
  if (!IsBulk && Op.Sources.size() > 3U + Op.HasCachePolicy) {
    B.CreateMemSet(To, B.getInt8(0), Size, Align(1));
    Size =
        Op.Sources[3]->getType()->isIntegerTy(1)
            ? B.CreateSelect(Op.Sources[3], B.getInt32(0), Size)
            : B.CreateBinaryIntrinsic(Intrinsic::umin, Size, Op.source(3, 32));
  }
  B.CreateMemCpy(To, Align(1), From, Align(1), Size);
  if (Op.take("mbarrier::complete_tx::bytes"))
    callBarrier(Op, MemoryBarrierOp::ExpectBytes,
                pointerTo(Op, 3, /*IsShared=*/true), B.CreateNeg(Size));
}

void emitNothing(Operation &Op) {
  Op.takeAll();
  Op.give(Op.B.getInt64(0));
}

} // namespace

ArrayRef<Handler> memoryHandlers() {
  static constexpr Handler Table[] = {
      {"ld ldu st", emitLoadOrStore},
      {"atom red", emitAtomic},
      {"membar fence", emitFence},
      {"cvta", emitConvertAddress},
      {"isspacep", emitSpaceTest},
      {"mbarrier", emitMemoryBarrier},
      {"cp", emitCopy},
      {"prefetch prefetchu applypriority discard createpolicy", emitNothing},
      // Launches never overlap, and the host has no events or register quotas.
      {"griddepcontrol pmevent setmaxnreg", emitNothing},
  };
  return Table;
}

} // namespace cf::passes::cpu
