#include "passes/frontend/HostCalls.h"

#include "passes/frontend/Spaces.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTLambda.h"
#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

namespace cf::frontend {
namespace {

/// passes/host/HostCalls.cpp looks for it.
constexpr llvm::StringLiteral HostOnlySection = "__cf_host_only";

/// The arguments of err_ref_bad_target.
enum { CalleeSpace, IsVariable, CalleeDecl, CallerSpace };

/// To nvcc, a lambda with no spaces of its own is a device function here.
bool isForBothSpaces(const FunctionDecl &Function) {
  const SpaceSet Written = writtenSpacesOf(Function);
  return Written == OnBoth ||
         (spacesOf(Function) == OnBoth && !isLambdaCallOperator(&Function) &&
          (Written != OnDevice || Function.isDefaulted()));
}

FunctionDecl *hostCalleeOf(const PartialDiagnostic &Error) {
  const uint64_t *Arguments = Error.getStorage()->DiagArgumentsVal;
  if (Arguments[CalleeSpace] != uint64_t(CUDAFunctionTarget::Host) ||
      Arguments[IsVariable])
    return nullptr;
  return cast<FunctionDecl>(
      reinterpret_cast<NamedDecl *>(Arguments[CalleeDecl]));
}

void markHostOnly(Sema &S, FunctionDecl &Callee) {
  for (FunctionDecl *Each : Callee.redecls()) {
    Each->dropAttr<SectionAttr>();
    Each->addAttr(
        SectionAttr::CreateImplicit(Each->getASTContext(), HostOnlySection));
    // clang would emit a body that stands in a class, whatever its space.
    if (Each->doesThisDeclarationHaveABody())
      Each->setBody(nullptr);
  }
  // With no body and no linkage, it would be reported as missing.
  S.UndefinedButUsed.erase(Callee.getCanonicalDecl());
}

} // namespace

void HostCalls::Held::restore() const {
  if (IsInstantiation)
    Function->setTemplateSpecializationKind(
        TSK_ExplicitInstantiationDefinition);
  else
    Function->setImplicitlyInline(false);
}

void HostCalls::hold(FunctionDecl &Function) {
  if (!isForBothSpaces(Function) || Function.isTemplated())
    return;
  if (Function.getTemplateSpecializationKind() ==
      TSK_ExplicitInstantiationDefinition) {
    Function.setTemplateSpecializationKind(TSK_ImplicitInstantiation);
    Open.push_back({&Function, true});
  } else if (!Function.isInlined() && !Function.isTemplateInstantiation() &&
             Function.isExternallyVisible()) {
    Function.setImplicitlyInline();
    Open.push_back({&Function, false});
  }
}

void HostCalls::release() {
  llvm::erase_if(Open, [&](const Held &Each) {
    if (!Each.Function->doesThisDeclarationHaveABody())
      return false;
    if (S.DeviceDeferredDiags.contains(Each.Function))
      Faulty.push_back(Each);
    else
      Each.restore();
    return true;
  });
}

void HostCalls::settle() {
  const unsigned Warning = S.Diags.getCustomDiagID(
      DiagnosticsEngine::Warning,
      "%0 is a __host__ function: as under nvcc, the device leaves out this "
      "call from a __host__ __device__ function");
  const unsigned Silence =
      S.Diags.getCustomDiagID(DiagnosticsEngine::Ignored, "");
  for (auto &[Canonical, Errors] : S.DeviceDeferredDiags) {
    const FunctionDecl &Caller = *Canonical->getMostRecentDecl();
    // nvcc lets the host's constexpr functions throw. The pass makes it a trap.
    const size_t Count = Errors.size();
    const bool IsHostConstexpr =
        Caller.isConstexpr() && writtenSpacesOf(Caller) == 0;
    if (IsHostConstexpr)
      llvm::erase_if(Errors, [](const PartialDiagnosticAt &Error) {
        return Error.second.getDiagID() == diag::err_cuda_device_exceptions;
      });
    const bool Throws = Errors.size() != Count;
    for (auto &[At, Error] : Errors) {
      if (Error.getDiagID() != diag::err_ref_bad_target)
        continue;
      FunctionDecl *Callee = hostCalleeOf(Error);
      if (Callee && isForBothSpaces(Caller) && (!Refuse || IsHostConstexpr)) {
        markHostOnly(S, *Callee);
        // A way to throw is not worth a warning, since it traps.
        const bool IsThrowing = Throws
                                    ? isa<CXXConstructorDecl>(Callee)
                                    : IsHostConstexpr && Callee->isNoReturn();
        Error = S.PDiag(IsThrowing || S.Diags.getIgnoreAllWarnings() ? Silence
                                                                     : Warning)
                << Callee;
      } else if (writtenSpacesOf(Caller) == OnDevice) {
        Error.getStorage()->DiagArgumentsVal[CallerSpace] =
            uint64_t(CUDAFunctionTarget::Device);
      }
    }
  }
  for (const Held &Each : std::exchange(Faulty, {})) {
    Each.restore();
    S.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Each.Function));
  }
}

} // namespace cf::frontend
