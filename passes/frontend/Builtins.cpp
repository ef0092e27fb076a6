#include "passes/frontend/Builtins.h"

#include "passes/frontend/Spaces.h"

#include "clang/AST/ASTLambda.h"
#include "clang/Sema/Lookup.h"

using namespace clang;

namespace cf::frontend {
namespace {

/// As lenience.h numbers them.
enum LambdaQuestion { IsForDevice, IsForBoth, HasPreservedResult };

/// One with `__device__` that stands in a function of the host.
bool isExtendedLambda(const CXXRecordDecl *Closure) {
  if (!Closure || !Closure->isLambda() ||
      !(writtenSpacesOf(*Closure->getLambdaCallOperator()) & OnDevice))
    return false;
  const DeclContext *Outer = Closure->getDeclContext();
  while (isLambdaCallOperator(Outer) &&
         writtenSpacesOf(*cast<Decl>(Outer)) == 0)
    Outer = getLambdaAwareParentOfDeclContext(const_cast<DeclContext *>(Outer));
  auto *Function = dyn_cast<FunctionDecl>(Outer);
  return Function && !Function->hasAttr<CUDAGlobalAttr>() &&
         writtenSpacesOf(*Function) != OnDevice;
}

} // namespace

bool lookUpRemovedName(Sema &S, LookupResult &Result) {
  if (Result.getLookupKind() != Sema::LookupOrdinaryName ||
      Result.isForRedeclaration())
    return false;
  auto *Removed = S.Context.getTranslationUnitDecl()
                      ->lookup(&S.Context.Idents.get("__cf_removed"))
                      .find_first<NamespaceDecl>();
  return Removed && S.LookupQualifiedName(Result, Removed);
}

void answerLambdaQuery(ClassTemplateSpecializationDecl &Query) {
  if (Query.getName() != "__cf_lambda_query")
    return;
  const TemplateArgumentList &Arguments = Query.getTemplateArgs();
  if (Arguments[0].getKind() != TemplateArgument::Integral)
    return;
  const CXXRecordDecl *Closure = Arguments[1].getAsType()->getAsCXXRecordDecl();
  if (!isExtendedLambda(Closure))
    return;
  const CXXMethodDecl &Call = *Closure->getLambdaCallOperator();
  const int64_t Question = Arguments[0].getAsIntegral().getExtValue();
  const QualType Result = Call.getDeclaredReturnType();
  if ((writtenSpacesOf(Call) == OnBoth) == (Question == IsForBoth) &&
      (Question != HasPreservedResult ||
       !(Result->getContainedAutoType() || Result->isDependentType())))
    Query.addAttr(FinalAttr::CreateImplicit(Query.getASTContext()));
}

} // namespace cf::frontend
