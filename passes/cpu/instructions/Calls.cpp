// Replaces what a device function calls and the host lacks. An NVVM intrinsic
// is named after its PTX instruction, so it is respelled and run as that:
//
//   llvm.nvvm.add.rz.ftz.f   add.rz.ftz.f32
//   llvm.nvvm.d2ui.rm        cvt.rmi.u32.f64

#include "passes/cpu/instructions/Calls.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"
#include "passes/cpu/instructions/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

Statistic NumIntrinsics("cpu", "intrinsics translated");
Statistic NumAsms("cpu", "asm statements translated");

/// The types that intrinsics abbreviate.
StringRef expandType(StringRef Short) {
  return StringSwitch<StringRef>(Short)
      .Cases({"f", "ff"}, "f32")
      .Case("d", "f64")
      .Case("h", "f16")
      .Case("bf", "bf16")
      .Case("s", "s16")
      .Case("us", "u16")
      .Case("i", "s32")
      .Case("ui", "u32")
      .Case("ll", "s64")
      .Case("ull", "u64")
      .Cases({"i32", "i32p", "f32p"}, "b32")
      .Cases({"i64", "i64p"}, "b64")
      .Default(Short);
}

std::string spellType(Type *T, bool IsSigned) {
  Type *Lane = T->getScalarType();
  StringRef Kind = IsSigned ? "s" : "u";
  if (Lane->isFloatingPointTy())
    Kind = Lane->isBFloatTy() ? "bf" : "f";
  unsigned Bits = Lane->isPointerTy() ? 64 : Lane->getPrimitiveSizeInBits();
  return (Kind + Twine(Bits) + (T->isVectorTy() ? "x2" : "")).str();
}

/// The first prefix that fits is replaced. Each `@` puts the result's type at
/// the end.
constexpr std::pair<StringLiteral, StringLiteral> Respellings[] = {
    {"atomic.", "atom."},
    {"bmsk", "bmsk.b32"},
    {"ceil", "cvt.rpi@@"},
    {"cp.async.commit.group", "cp.async.commit_group"},
    {"cp.async.wait.all", "cp.async.wait_all"},
    {"cp.async.wait.group", "cp.async.wait_group"},
    {"div.full", "div.full@"},
    {"ex2", "ex2@"},
    {"fabs", "abs@"},
    {"floor", "cvt.rmi@@"},
    {"fmax", "max"},
    {"fmin", "min"},
    {"isspacep.shared.cluster", "isspacep.shared"},
    {"mbarrier.arrive.drop", "mbarrier.arrive_drop"},
    {"mbarrier.pending.count", "mbarrier.pending_count"},
    {"mbarrier.test.wait", "mbarrier.test_wait"},
    {"mul24", "mul24.lo"},
    {"mulhi", "mul.hi"},
    {"pm.event", "pmevent"},
    {"redux.sync.umax", "redux.sync.max.u32"},
    {"redux.sync.umin", "redux.sync.min.u32"},
    {"redux.sync.", "redux.sync.s32."},
    {"round", "cvt.rni@@"},
    {"saturate", "cvt.sat@@"},
    {"sext", "szext.s32"},
    {"trunc", "cvt.rzi@@"},
    {"zext", "szext.u32"},
};

/// The opcode of a conversion such as `f2i.rz.ftz`, if Name is one.
std::optional<std::string> spellConversion(StringRef Name) {
  auto [Types, Modifiers] = Name.split('.');
  auto [From, To] = Types.split('2');
  std::optional<PtxType> FromType = PtxType::parse(expandType(From));
  std::optional<PtxType> ToType = PtxType::parse(expandType(To));
  if (!FromType || !ToType)
    return std::nullopt;
  auto [Mode, Rest] = Modifiers.split('.');
  return ("cvt." + Mode + (ToType->isFloat() ? "." : "i.") + Rest +
          (Rest.empty() ? "" : ".") + expandType(To) + "." + expandType(From))
      .str();
}

std::string spell(StringRef Name, const CallInst &Call) {
  if (std::optional<std::string> Conversion = spellConversion(Name))
    return *Conversion;
  std::string Text = Name.str();
  for (auto [Prefix, Replacement] : Respellings)
    if (Name.consume_front(Prefix)) {
      Text = (Replacement + Name).str();
      break;
    }
  size_t ResultTypes = count(Text, '@');
  erase(Text, '@');

  SmallVector<StringRef, 8> Parts(split(Text, '.'));
  if (Parts[0] == "barrier") {
    // The operands tell whether a barrier has a count.
    if (Parts.back() == "all" || Parts.back() == "count")
      Parts.pop_back();
  } else if (Parts[0] == "atom") {
    // atomic.add.gen.i.cta
    return ("atom." + Parts[1].str() + "." +
            spellType(Call.getType(), /*IsSigned=*/true));
  } else if (ResultTypes != 0) {
    if (expandType(Parts.back()) != Parts.back())
      Parts.pop_back();
  } else if (Parts.size() > 1) {
    Parts.back() = expandType(Parts.back());
  }
  std::string Opcode = join(Parts, ".");
  for (size_t I = 0; I < ResultTypes; ++I)
    Opcode += "." + spellType(Call.getType(), /*IsSigned=*/false);
  return Opcode;
}

/// Returns the opcode, and rearranges the operands of the few intrinsics whose
/// operands are not their instruction's.
std::string rearrange(StringRef Name, CallInst &Call,
                      SmallVectorImpl<Value *> &Sources) {
  IRBuilder<> B(&Call);
  auto TypeOf = [](const Value *V, bool IsSigned = false) {
    return spellType(V->getType(), IsSigned);
  };
  auto Operand = [&](size_t I) {
    return cast<ConstantInt>(Sources[I])->isOne();
  };
  if (Name == "internal.addrspace.wrap" || Name.starts_with("move."))
    return "mov." + TypeOf(&Call);
  if (Name == "lohi.i2d")
    return "mov.b64";
  if (Name == "d2i.lo" || Name == "d2i.hi") {
    Sources[0] =
        extractBits(B, asBits(B, Sources[0], 64), 32, Name == "d2i.hi");
    return "mov.b32";
  }
  // idp2a.s.u is dp2a.s32.u32, and its third operand stands for `.hi`.
  if (Name.starts_with("idp")) {
    bool IsHigh = Sources.size() == 4 && Operand(2);
    Sources.erase(Sources.begin() + 2, Sources.end() - 1);
    return (Name.slice(1, 7) + "32" + Name.substr(7) +
            (IsHigh ? "32.hi" : "32"))
        .str();
  }
  if (Name.starts_with("ldu."))
    return "ld.b" + std::to_string(
                        Call.getDataLayout().getTypeSizeInBits(Call.getType()));
  if (Name.starts_with("flo."))
    return (Operand(1) ? "bfind.shiftamt." : "bfind.") +
           TypeOf(Sources[0], Name == "flo.s");
  if (Name == "fshl.clamp" || Name == "fshr.clamp") {
    std::swap(Sources[0], Sources[1]);
    return Name == "fshl.clamp" ? "shf.l.clamp" : "shf.r.clamp";
  }
  if (Name.starts_with("cp.async.c") && Name.contains(".shared.global.")) {
    Name.consume_back(".s");
    unsigned Bytes = 0;
    Name.rsplit('.').second.getAsInteger(10, Bytes);
    Sources.insert(Sources.begin() + 2, B.getInt32(Bytes));
    return "cp.async.shared.global";
  }
  // The mask comes first in an intrinsic, and last in PTX.
  if (Name.starts_with("shfl.sync.") || Name.starts_with("match.") ||
      (Name.starts_with("vote.") && Name.ends_with(".sync")))
    std::rotate(Sources.begin(), Sources.begin() + 1, Sources.end());
  return spell(Name, Call);
}

void translateIntrinsic(LoweredFunction &Code, CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  if (StringRef Register = Name; Register.consume_front("read.ptx.sreg.")) {
    if (Value *V = Code.specialRegister(B, Register))
      return replaceCall(Call, V);
    return Code.Lines.reject(Call, "the special register '%" + Register + "'");
  }

  SmallVector<Value *, 6> Sources(Call.args());
  std::string Opcode = rearrange(Name, Call, Sources);
  Operation Op(Code, B, Opcode);
  std::string What = ("the " + Op.family() + " '" + Name + "'").str();
  Op.Sources = Sources;
  Op.Destinations = resultCount(Call);
  ++NumIntrinsics;
  if (Op.emit())
    replaceCall(Call, Op.Results);
  else
    Code.Lines.reject(Call, What);
}

/// The call's first argument is already the thread.
void translateLibraryCall(LoweredFunction &Code, CallInst &Call, StringRef Name,
                          bool IsRelocatable) {
  IRBuilder<> B(&Call);
  SmallVector<Value *, 6> Arguments(drop_begin(Call.args()));
  auto Serve = [&](Service Which, size_t Count) {
    replaceCall(Call,
                Code.call(B, Which, ArrayRef(Arguments).take_front(Count)));
  };
  if (Name == "vprintf") {
    // A warp's lanes print one line each before any prints its next.
    Code.step(B);
    return Serve(Service::Printf, 2);
  }
  if (Name == "malloc")
    return Serve(Service::Malloc, 1);
  if (Name == "free")
    return Serve(Service::Free, 1);
  if (Name == "__assertfail")
    return Serve(Service::Assert, 4);
  if (Name == "__nv_associate_access_property_impl")
    return replaceCall(Call, Arguments[0]);

  std::string Plain = demangle(Name);
  if (Name.starts_with("__cudaCDP") || Name.starts_with("cudaLaunch") ||
      Name.starts_with("cudaGetParameterBuffer") ||
      Name.starts_with("cudaGraphLaunch"))
    Code.Lines.reject(Call, "the device-side runtime call '" + Plain + "'");
  else if (Name.contains("__nv_tex_surf_handler"))
    Code.Lines.reject(Call, "a texture or surface access");
  else if (!IsRelocatable)
    Code.Lines.reject(Call, "a call to '" + Plain +
                                "', which this file does not define for the "
                                "device; -rdc=true links across files");
}

} // namespace

void translateCalls(LoweredFunction &Code, bool IsRelocatable) {
  for (CallBase *Goto : findCalls(Code.F, IsaPred<CallBrInst>))
    Code.Lines.reject(*Goto, "an 'asm goto' with outputs");
  InlinePtx Asm(Code);
  for (CallBase *Each : findCalls(Code.F, IsaPred<CallInst>)) {
    auto *Call = cast<CallInst>(Each);
    if (Call->isInlineAsm()) {
      ++NumAsms;
      Asm.translate(*Call);
      continue;
    }
    auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    if (!Callee || !Callee->isDeclaration())
      continue;
    Intrinsic::ID Id = Callee->getIntrinsicID();
    StringRef Name = Id ? Intrinsic::getBaseName(Id) : Callee->getName();
    if (Name.consume_front("llvm.nvvm."))
      translateIntrinsic(Code, *Call, Name);
    else if (Id == Intrinsic::trap || Id == Intrinsic::debugtrap ||
             Id == Intrinsic::ubsantrap)
      translateIntrinsic(Code, *Call, "trap");
    else if (Id == Intrinsic::readcyclecounter ||
             Id == Intrinsic::readsteadycounter)
      translateIntrinsic(Code, *Call, "read.ptx.sreg.clock64");
    else if (Name.consume_front(abi::cpu::DevicePrefix))
      translateLibraryCall(Code, *Call, Name, IsRelocatable);
  }
  Asm.finish();
}

} // namespace cf::passes::cpu
