#include "passes/frontend/Spaces.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTLambda.h"
#include "clang/Sema/SemaCUDA.h"

using namespace clang;

namespace cf::frontend {
namespace {

template <class Space> bool isWritten(const Decl &Function) {
  return llvm::any_of(Function.specific_attrs<Space>(),
                      [](const Attr *A) { return !A->isImplicit(); });
}

template <class Space> void addSpace(Decl &Function, bool Written) {
  if (Written ? isWritten<Space>(Function) : Function.hasAttr<Space>())
    return;
  Function.dropAttr<Space>();
  Space *A = Space::CreateImplicit(Function.getASTContext());
  A->setImplicit(!Written);
  Function.addAttr(A);
}

void addSpaces(Decl &Function, SpaceSet All, SpaceSet Written) {
  if (All & OnHost)
    addSpace<CUDAHostAttr>(Function, Written & OnHost);
  if (All & OnDevice)
    addSpace<CUDADeviceAttr>(Function, Written & OnDevice);
}

/// Gives New, and every declaration of Old, the spaces of both.
void uniteSpaces(FunctionDecl &New, FunctionDecl &Old) {
  const SpaceSet All = spacesOf(New) | spacesOf(Old);
  const SpaceSet Written = writtenSpacesOf(New) | writtenSpacesOf(Old);
  addSpaces(New, All, Written);
  for (FunctionDecl *Each : Old.redecls())
    addSpaces(*Each, All, Written);
}

bool isKernel(const Decl &Function) {
  return Function.hasAttr<CUDAGlobalAttr>();
}

bool isInSystemHeader(const Decl &D) {
  return D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

/// Whether `template <>` stands right before it.
bool startsSpecialization(const FunctionDecl &Function) {
  const unsigned Lists = Function.getNumTemplateParameterLists();
  return Lists > 0 && !Function.getDescribedFunctionTemplate() &&
         Function.getTemplateParameterList(Lists - 1)->size() == 0;
}

bool isEmptyOrDefaulted(const FunctionDecl &Function) {
  const FunctionDecl *Definition = Function.getDefinition();
  return Definition &&
         (Definition->isDefaulted() ||
          (isa<CXXConstructorDecl, CXXDestructorDecl>(Function) &&
           Function.param_empty() && Definition->hasTrivialBody()));
}

DeclContextLookupResult namesakesOf(FunctionDecl &Function) {
  return Function.getDeclContext()->getRedeclContext()->lookup(
      Function.getDeclName());
}

} // namespace

SpaceSet spacesOf(const Decl &Function) {
  return Function.hasAttr<CUDAHostAttr>() * OnHost +
         Function.hasAttr<CUDADeviceAttr>() * OnDevice;
}

SpaceSet writtenSpacesOf(const Decl &Function) {
  return isWritten<CUDAHostAttr>(Function) * OnHost +
         isWritten<CUDADeviceAttr>(Function) * OnDevice;
}

void shareFunction(Decl &Function) { addSpaces(Function, OnBoth, 0); }

Lesson Spaces::sharing() const {
  return S.getLangOpts().CUDAIsDevice ? Lesson::SharedOnDevice
                                      : Lesson::SharedOnHost;
}

/// A function overrides only those of its own spaces, so virtual ones go by
/// their name.
std::string Spaces::subjectOf(const FunctionDecl &Function) const {
  auto *Method = dyn_cast<CXXMethodDecl>(Function.getFirstDecl());
  return Method && Method->isVirtual()
             ? Method->getNameAsString()
             : Learnt.place(Function.getFirstDecl()->getLocation());
}

bool Spaces::isShared(const FunctionDecl &Function) const {
  return !Learnt.empty() &&
         (Learnt.has(sharing(), Learnt.place(Function.getLocation())) ||
          (isa<CXXMethodDecl>(Function) &&
           Learnt.has(sharing(), Function.getNameAsString())));
}

/// The functions that differ from this one only in their spaces.
SmallVector<FunctionDecl *> Spaces::rivalsOf(FunctionDecl &Function) const {
  SmallVector<FunctionDecl *> Rivals;
  const CUDAFunctionTarget Target = S.CUDA().IdentifyTarget(&Function);
  for (NamedDecl *Namesake : namesakesOf(Function))
    if (FunctionDecl *Other = Namesake->getAsFunction();
        Other && !Other->isImplicit() && !Other->isInvalidDecl() &&
        !isKernel(*Other) && S.CUDA().IdentifyTarget(Other) != Target &&
        !S.IsOverload(&Function, Other, /*UseMemberUsingDeclRules=*/false,
                      /*ConsiderCudaAttrs=*/false))
      Rivals.push_back(Other);
  return Rivals;
}

void Spaces::declare(FunctionDecl &New) {
  if (New.isInvalidDecl() || isa<CXXDeductionGuideDecl>(New) ||
      isLambdaCallOperator(&New))
    return;
  Declared[New.getLocation()] = &New;
  if (!isKernel(New)) {
    // nvcc ignores the spaces of what is defaulted in its class.
    if (New.isDefaulted() && !New.isVirtualAsWritten() && !New.isOutOfLine() &&
        spacesOf(New) != 0)
      shareFunction(New);
    merge(New);
    if (isShared(New))
      share(New);
  }
  if (New.isTemplated() && New.getIdentifier() && !isInSystemHeader(New)) {
    SpaceSet &Agreed =
        Templates.try_emplace(New.getIdentifier(), writtenSpacesOf(New))
            .first->second;
    if (Agreed != writtenSpacesOf(New))
      Agreed = 0;
  }
}

void Spaces::share(FunctionDecl &New) {
  // The side that it was not written for emits it only if it must.
  const SpaceSet Written = writtenSpacesOf(New);
  if (S.getLangOpts().CUDAIsDevice ? !(Written & OnDevice)
                                   : Written == OnDevice)
    New.setImplicitlyInline();
  shareFunction(New);
  merge(New);
}

void Spaces::declareImplicit(Decl &Member) const {
  if (auto *Function = dyn_cast<FunctionDecl>(&Member);
      Function && isShared(*Function)) {
    Function->dropAttr<CUDAInvalidTargetAttr>();
    shareFunction(*Function);
  }
}

void Spaces::merge(FunctionDecl &New) {
  if (startsSpecialization(New) &&
      namesakesOf(New).find_first<FunctionTemplateDecl>())
    return followTemplate(New);
  // No class declares a member twice.
  if (isa<CXXMethodDecl>(New) && New.getDeclContext() == S.CurContext)
    return;
  const SmallVector<FunctionDecl *> Rivals = rivalsOf(New);
  if (Rivals.size() == 2 && spacesOf(New) == OnBoth) {
    // Where nvcc's headers have one function for both spaces, clang's have two.
    if (S.getLangOpts().CUDAIsDevice)
      New.dropAttr<CUDAHostAttr>();
    else
      New.dropAttr<CUDADeviceAttr>();
  }
  if (Rivals.size() != 1)
    return;
  // Headers that know clang overload on purpose: one body for each space.
  FunctionDecl &Old = *Rivals.front();
  const bool CanOverload = spacesOf(New) != OnBoth && spacesOf(Old) != OnBoth &&
                           !isa<CXXDestructorDecl>(New);
  const bool IsRedeclaration = llvm::any_of(namesakesOf(New), [&](Decl *D) {
    FunctionDecl *Other = D->getAsFunction();
    return Other && Other != &Old && !Other->isImplicit() &&
           !S.IsOverload(&New, Other, /*UseMemberUsingDeclRules=*/false);
  });
  if (IsRedeclaration ||
      (CanOverload && (Old.isDefined() ||
                       Learnt.has(Lesson::Overloaded, New.getNameAsString()) ||
                       (isInSystemHeader(Old) && !isa<CXXMethodDecl>(Old)))))
    return;
  if (CanOverload)
    Guessed.insert(New.getDeclName());
  const bool WasForHost = !(spacesOf(Old) & OnDevice);
  uniteSpaces(New, Old);
  // The code generator has passed over a definition that came first.
  if (FunctionDecl *Definition = Old.getDefinition();
      Definition && WasForHost && S.getLangOpts().CUDAIsDevice &&
      Definition->doesThisDeclarationHaveABody() && !Definition->isTemplated())
    S.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Definition));
}

/// A specialisation has the spaces of its template, whatever it says itself.
void Spaces::followTemplate(FunctionDecl &Specialization) {
  SmallVector<FunctionDecl *> Patterns;
  for (NamedDecl *Namesake : namesakesOf(Specialization))
    if (auto *Template = dyn_cast<FunctionTemplateDecl>(Namesake)) {
      FunctionDecl *Pattern = Template->getTemplatedDecl();
      if (!isKernel(*Pattern) &&
          S.CUDA().IdentifyTarget(Pattern, /*IgnoreImplicitHDAttr=*/true) ==
              S.CUDA().IdentifyTarget(&Specialization, true))
        return;
      Patterns.push_back(Pattern);
    }
  if (Patterns.empty() || llvm::any_of(Patterns, [&](FunctionDecl *Pattern) {
        return isKernel(*Pattern) != isKernel(*Patterns.front()) ||
               writtenSpacesOf(*Pattern) != writtenSpacesOf(*Patterns.front());
      }))
    return;
  if (isKernel(*Patterns.front()))
    return Specialization.addAttr(CUDAGlobalAttr::Create(S.Context));
  for (FunctionDecl *Pattern : Patterns)
    if (Pattern->isDefined())
      addSpaces(Specialization, spacesOf(*Pattern), writtenSpacesOf(*Pattern));
    else
      uniteSpaces(Specialization, *Pattern);
}

void Spaces::enter(FunctionDecl &Function) {
  if (!isKernel(Function) || !Function.isTemplated() || Disguised ||
      !isShared(*Function.getFirstDecl()))
    return;
  Disguised = &Function;
  TrueAttributes = Function.getAttrs();
  Function.dropAttr<CUDAGlobalAttr>();
  addSpaces(Function, OnBoth, OnDevice);
}

void Spaces::leave() {
  if (Disguised && !Disguised->willHaveBody())
    std::exchange(Disguised, nullptr)->getAttrs() = TrueAttributes;
}

void Spaces::learnFromConflict(SourceLocation At) {
  const FunctionDecl *Function = Declared.lookup(At);
  if (!Function)
    return;
  // A friend in a template meets its other declarations only when instantiated.
  if (Function->getFriendObjectKind() && Function->isTemplated())
    Learnt.learn(sharing(), Learnt.place(At));
  else if (Guessed.contains(Function->getDeclName()))
    Learnt.learn(Lesson::Overloaded, Function->getNameAsString());
}

void Spaces::learnIfRefused(SourceLocation Candidate) {
  if (const FunctionDecl *Callee = Declared.lookup(Candidate);
      Callee && !S.CUDA().IsAllowedCall(
                    S.getCurFunctionDecl(/*AllowLambda=*/true), Callee))
    learnFromRefusal(Candidate);
}

void Spaces::learnFromRefusal(SourceLocation Candidate) {
  FunctionDecl *Caller = S.getCurFunctionDecl(/*AllowLambda=*/true);
  const bool IsHostCode =
      S.CUDA().IdentifyTarget(Caller) == CUDAFunctionTarget::Host;
  FunctionDecl *Callee = Declared.lookup(Candidate);
  if (Callee && isKernel(*Callee))
    return;

  // The other side judges its own calls, and may see other spaces there. Nor
  // does a call count that is not made, or that has nothing to run. And what
  // the compiler defines is for the spaces of all its callers.
  if (IsHostCode == bool(S.getLangOpts().CUDAIsDevice) ||
      S.isUnevaluatedContext() ||
      (!IsHostCode && (!Callee || isEmptyOrDefaulted(*Callee)))) {
    if (!Callee)
      Learnt.learn(sharing(), Learnt.place(Candidate));
    else if (rivalsOf(*Callee).empty())
      Learnt.learn(sharing(), subjectOf(*Callee));
  } else if (Caller && !IsHostCode && !Caller->isTemplateInstantiation() &&
             (Caller->isTemplated() ||
              (!isKernel(*Caller) &&
               (Caller->isInlined() || !Caller->isExternallyVisible())))) {
    // The call is a fault only if something uses the caller.
    Learnt.learn(sharing(), subjectOf(*Caller));
  }
}

} // namespace cf::frontend
