#include "passes/frontend/SharedVariables.h"

#include "passes/frontend/Spaces.h"

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/SemaCUDA.h"

using namespace clang;

namespace cf::frontend {
namespace {

bool hasWrittenInitializer(const VarDecl &Variable) {
  if (!Variable.hasInit())
    return false;
  auto *Call = dyn_cast<CXXConstructExpr>(Variable.getInit()->IgnoreImplicit());
  return !Call || Call->getParenOrBraceRange().isValid() ||
         !Call->getConstructor()->isDefaultConstructor();
}

bool liesWithin(const VarDecl &Variable, const Decl &Outer) {
  // Encloses() would pass over `extern "C"`.
  for (const Decl *D = &Variable; !isa<TranslationUnitDecl>(D);
       D = cast<Decl>(D->getLexicalDeclContext()))
    if (D == &Outer)
      return true;
  return false;
}

} // namespace

void SharedVariables::declare(VarDecl &Variable) {
  const SourceLocation Dropped = std::exchange(DroppedSpace, {});
  if (!Variable.hasAttr<CUDASharedAttr>()) {
    if (Dropped.isValid() && !isa<ParmVarDecl>(Variable))
      S.Diags.Report(Dropped,
                     S.Diags.getCustomDiagID(
                         DiagnosticsEngine::Error,
                         "a local variable that is __device__, "
                         "__constant__ or __managed__ must be static"));
    return;
  }
  const QualType Element = S.Context.getBaseElementType(Variable.getType());
  if (Variable.hasExternalStorage() || Variable.isTemplated() ||
      Variable.isInvalidDecl() || !Element->isRecordType() ||
      !S.isCompleteType(Variable.getLocation(), Element))
    return;
  CXXRecordDecl *Class = Element->getAsCXXRecordDecl();
  if (Class->isInvalidDecl() || (!Class->hasNonTrivialDefaultConstructor() &&
                                 !Class->hasNonTrivialDestructor()))
    return;

  Hidden Each{&Variable, {}};
  for (NamedDecl *Found : S.LookupConstructors(Class))
    if (auto *Constructor =
            dyn_cast_or_null<CXXConstructorDecl>(Found->getAsFunction());
        Constructor && Constructor->isDefaultConstructor() &&
        spacesOf(*Constructor) != OnBoth) {
      Each.Constructors.emplace_back(Constructor, Constructor->hasAttrs()
                                                      ? Constructor->getAttrs()
                                                      : AttrVec());
    }
  // Of one for each space, the caller's is right as it is.
  if (Each.Constructors.size() > 1)
    Each.Constructors.clear();
  for (auto &[Constructor, Attributes] : Each.Constructors)
    shareFunction(*Constructor);
  if (Variable.isLocalVarDecl())
    Variable.setStorageClass(SC_Static);
  Variable.dropAttrs<CUDASharedAttr, CUDADeviceAttr>();
  Variable.addAttr(NoDestroyAttr::CreateImplicit(S.Context));
  All.push_back(std::move(Each));
}

void SharedVariables::reveal(Hidden &Each) {
  VarDecl &Variable = *Each.Variable;
  for (auto &[Constructor, Attributes] : Each.Constructors) {
    Constructor->dropAttrs();
    if (!Attributes.empty())
      Constructor->setAttrs(Attributes);
  }
  Variable.addAttr(CUDASharedAttr::Create(S.Context));
  if (hasWrittenInitializer(Variable))
    S.Diags.Report(Variable.getLocation(), diag::err_shared_var_init);
  Variable.setInit(nullptr);
}

void SharedVariables::reveal(const Decl *Within) {
  llvm::erase_if(All, [&](Hidden &Each) {
    if (Within && !liesWithin(*Each.Variable, *Within))
      return false;
    reveal(Each);
    return true;
  });
}

} // namespace cf::frontend
