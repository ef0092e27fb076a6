// Gives gcc's math builtins, which the C++ library's headers call too, their
// code from libdevice. clang makes `__builtin_logb` a call of the C library,
// and `__builtin_sin` an intrinsic that the back end cannot select.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

/// The intrinsics that PTX has no exact instruction for.
bool needsLibrary(StringRef Intrinsic) {
  return is_contained(
      split("acos asin atan atan2 cos cosh exp exp10 exp2 frexp ldexp llrint "
            "llround log log10 log2 lrint lround modf pow powi sin sincos sinh "
            "tan tanh",
            ' '),
      Intrinsic);
}

/// Another file may define a function that has any other name in libdevice.
bool isInCLibrary(StringRef Name) {
  const auto Known = split(
      "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf "
      "erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp "
      "hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 "
      "logb modf nearbyint nextafter pow remainder remquo rint round scalbn "
      "sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn",
      ' ');
  return is_contained(Known, Name) ||
         ((Name.consume_back("f") || Name.consume_back("l")) &&
          is_contained(Known, Name));
}

/// The name of libdevice's function that might do what I does.
std::string libraryNameOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Name;
  if (I.getOpcode() == Instruction::FRem)
    Name = "fmod";
  else if (Callee && Callee->getIntrinsicID() != Intrinsic::not_intrinsic)
    Name = Intrinsic::getBaseName(Callee->getIntrinsicID()).split('.').second;
  else if (Callee && Callee->isDeclaration() && isInCLibrary(Callee->getName()))
    return ("__nv_" + Callee->getName()).str();
  if (Callee != nullptr ? !needsLibrary(Name) : Name.empty())
    return "";
  const Type *Number = I.getOperand(0)->getType();
  if (!Number->isFloatTy() && !Number->isDoubleTy())
    return "";
  // A long has 64 bits.
  return ("__nv_" + Twine(Name == "lrint" || Name == "lround" ? "l" : "") +
          Name + (Number->isFloatTy() ? "f" : ""))
      .str();
}

/// Where an intrinsic returns a pair, the library stores through pointers.
Value *callLibrary(Instruction &I, FunctionCallee Library) {
  SmallVector<Value *> Arguments(I.operand_values());
  if (isa<CallInst>(I))
    Arguments.pop_back();
  IRBuilder<> Builder(&I);
  auto *Pair = dyn_cast<StructType>(I.getType());
  if (!Pair)
    return Builder.CreateCall(Library, Arguments);

  const unsigned Returned =
      Library.getFunctionType()->getReturnType()->isVoidTy() ? 0 : 1;
  IRBuilder<> AtEntry(&*I.getFunction()->getEntryBlock().begin());
  for (Type *Stored : Pair->elements().drop_front(Returned))
    Arguments.push_back(AtEntry.CreateAlloca(Stored));
  Value *First = Builder.CreateCall(Library, Arguments);
  Value *Both = PoisonValue::get(Pair);
  for (unsigned At = 0; At < 2; ++At)
    Both = Builder.CreateInsertValue(
        Both,
        At < Returned ? First
                      : Builder.CreateLoad(Pair->getElementType(At),
                                           Arguments[1 + At - Returned]),
        At);
  return Both;
}

/// On the device a long double is a double, so `logbl` is `logb`.
Function *findIn(Module &Library, StringRef Name, const Instruction &I) {
  Function *Found = Library.getFunction(Name);
  if (!Found && Name.consume_back("l"))
    Found = Library.getFunction(Name);
  const auto *Call = dyn_cast<CallInst>(&I);
  if (Found && Call && !isa<IntrinsicInst>(Call) &&
      Call->getFunctionType() != Found->getFunctionType())
    return nullptr;
  return Found;
}

} // namespace

void linkMathBuiltins(Module &M, StringRef Libdevice) {
  SmallVector<std::pair<Instruction *, std::string>> Calls;
  for (Function &F : M)
    if (!F.getName().starts_with("__nv_"))
      for (Instruction &I : instructions(F))
        if (std::string Name = libraryNameOf(I); !Name.empty())
          Calls.emplace_back(&I, std::move(Name));
  if (Calls.empty())
    return;

  SMDiagnostic Problem;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Libdevice, Problem, M.getContext());
  if (!Library)
    return M.getContext().emitError("cannot read " + Libdevice + ": " +
                                    Problem.getMessage());
  for (auto &[I, Name] : Calls) {
    const Function *Found = findIn(*Library, Name, *I);
    if (!Found)
      continue;
    I->replaceAllUsesWith(callLibrary(
        *I, M.getOrInsertFunction(Found->getName(), Found->getFunctionType())));
    I->eraseFromParent();
  }

  // The new functions must flush denormals, or not, as the program's do.
  const Function &Own = *find_if(M, [](Function &F) { return !F.empty(); });
  AttrBuilder Settings(M.getContext());
  for (const char *Name :
       {"denormal-fp-math-f32", "target-cpu", "target-features"})
    if (Own.hasFnAttribute(Name))
      Settings.addAttribute(Own.getFnAttribute(Name));
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                      [&](Module &Into, const StringSet<> &Names) {
                        for (StringRef Name : Names.keys()) {
                          GlobalValue *Added = Into.getNamedValue(Name);
                          Added->setLinkage(GlobalValue::InternalLinkage);
                          if (auto *F = dyn_cast<Function>(Added))
                            F->addFnAttrs(Settings);
                        }
                      });
}

} // namespace cf::passes::nvcc
