// The front-end plugin's entry point, and the hooks by which clang calls it.
// Reading.h has the arguments that it takes.

#include "passes/frontend/Assembly.h"
#include "passes/frontend/Builtins.h"
#include "passes/frontend/DeviceWarnings.h"
#include "passes/frontend/Errors.h"

#include "clang/AST/ASTMutationListener.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Sema/SemaConsumer.h"
#include "clang/Sema/TemplateInstCallback.h"

using namespace clang;

namespace cf::frontend {
namespace {

/// Sema has no hook for a declaration that it has yet to check. But it hands
/// attributes to their plugins then, and a pragma can put one on all.
struct DeclarationHook : ParsedAttrInfo {
  static constexpr const char *Name = "__cf_declared";
  /// clang makes the one instance itself.
  static inline Reading *File = nullptr;

  DeclarationHook() {
    static constexpr Spelling Only[] = {{ParsedAttr::AS_GNU, Name}};
    Spellings = Only;
  }

  static void install(Reading &Read) {
    File = &Read;
    static AttributeFactory Factory;
    static AttributePool Pool(Factory);
    ParsedAttr *Hook = Pool.create(&Read.S.Context.Idents.get(Name), {}, {},
                                   nullptr, 0, ParsedAttr::Form::GNU());
    Hook->setIsPragmaClangAttribute();
    Read.S.PragmaAttributeStack.push_back(
        {{},
         Hook->getAttrName(),
         {{{},
           Hook,
           {attr::SubjectMatchRule_function, attr::SubjectMatchRule_variable},
           /*IsUsed=*/true}}});
  }

  AttrHandling handleDeclAttribute(Sema &, Decl *D,
                                   const ParsedAttr &) const override {
    if (auto *Function = dyn_cast<FunctionDecl>(D)) {
      if (!Function->getParentFunctionOrMethod())
        File->Shared.reveal();
      if (File->ForNvcc)
        File->Functions.declare(*Function);
    } else if (auto *Variable = dyn_cast<VarDecl>(D)) {
      File->Shared.declare(*Variable);
      if (File->ForNvcc)
        File->Floats.declare(*Variable);
    }
    return AttributeApplied;
  }
};

struct SourceHook : ExternalSemaSource {
  explicit SourceHook(Reading &File) : File(File) {}

  bool LookupUnqualified(LookupResult &Result, Scope *) override {
    return lookUpRemovedName(File.S, Result);
  }
  void
  ReadDeclsToCheckForDeferredDiags(llvm::SmallSetVector<Decl *, 4> &) override {
    if (File.ForNvcc && File.ForDevice)
      File.Calls.settle();
  }

  Reading &File;
};

struct InstantiationHook : TemplateInstantiationCallback {
  explicit InstantiationHook(HostCalls &Calls) : Calls(Calls) {}

  void atTemplateBegin(const Sema &,
                       const Sema::CodeSynthesisContext &What) override {
    if (What.Kind == Sema::CodeSynthesisContext::TemplateInstantiation)
      if (auto *Function = dyn_cast_or_null<FunctionDecl>(What.Entity))
        Calls.hold(*Function);
  }
  void atTemplateEnd(const Sema &,
                     const Sema::CodeSynthesisContext &) override {}
  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}

  HostCalls &Calls;
};

/// Gets each declaration before the code generator does.
class Consumer : public SemaConsumer, ASTMutationListener {
public:
  Consumer(Errors &Filter, Settings Given)
      : Filter(Filter), Given(std::move(Given)) {}

  void InitializeSema(Sema &S) override {
    File = std::make_shared<Reading>(S, Given);
    Filter.attach(File);
    DeclarationHook::install(*File);
    S.addExternalSource(llvm::makeIntrusiveRefCnt<SourceHook>(*File));
    if (File->ForNvcc && File->ForDevice)
      S.TemplateInstCallbacks.push_back(
          std::make_unique<InstantiationHook>(File->Calls));
    if (File->ForNvcc && !File->ForDevice)
      Warnings.emplace(S.getPreprocessor());
    // The token is the parser's own variable, which it has yet to look at.
    S.getPreprocessor().setTokenWatcher([this](const Token &Next) {
      if (File->Tokens.isLookingAhead())
        return;
      noteBody();
      File->Floats.settle();
      File->Tokens.watch(const_cast<Token &>(Next));
      if (Warnings)
        Warnings->watch(Next);
    });
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      complete(*D);
    return true;
  }
  /// Those of a precompiled header, which come before Sema does.
  void HandleInterestingDecl(DeclGroupRef) override {}
  void HandleInlineFunctionDefinition(FunctionDecl *D) override {
    complete(*D);
  }
  void HandleTagDeclDefinition(TagDecl *Class) override {
    for (Decl *Member : Class->decls())
      if (Member->isImplicit())
        File->Functions.declareImplicit(*Member);
  }
  void HandleTranslationUnit(ASTContext &) override { File->Shared.reveal(); }

  ASTMutationListener *GetASTMutationListener() override { return this; }

private:
  /// Sees each body, except those in a class, which the parser reads twice.
  void noteBody() {
    auto *Function = dyn_cast<FunctionDecl>(File->S.CurContext);
    if (!File->ForNvcc || !File->ForDevice || Function == LastBody)
      return;
    File->Functions.leave();
    if (Function && !Function->willHaveBody())
      return;
    LastBody = Function;
    if (Function) {
      File->Functions.enter(*Function);
      File->Calls.hold(*Function);
    }
  }

  void complete(Decl &D) {
    File->Shared.reveal(&D);
    if (!File->ForNvcc || !File->ForDevice)
      return;
    File->Functions.leave();
    completeAssembly(File->S, D);
    File->Calls.release();
  }

  void VariableDefinitionInstantiated(const VarDecl *D) override {
    File->Shared.declare(const_cast<VarDecl &>(*D));
  }
  void AddedCXXImplicitMember(const CXXRecordDecl *, const Decl *D) override {
    if (File)
      File->Functions.declareImplicit(const_cast<Decl &>(*D));
  }
  using ASTMutationListener::AddedCXXTemplateSpecialization;
  void AddedCXXTemplateSpecialization(
      const ClassTemplateDecl *,
      const ClassTemplateSpecializationDecl *D) override {
    answerLambdaQuery(const_cast<ClassTemplateSpecializationDecl &>(*D));
  }

  Errors &Filter;
  const Settings Given;
  std::shared_ptr<Reading> File;
  std::optional<DeviceWarnings> Warnings;
  FunctionDecl *LastBody = nullptr;
};

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &Arguments) override {
    for (StringRef Argument : Arguments)
      if (Argument.consume_front("lessons="))
        Given.LessonFile = Argument;
      else if (Argument == "nvcc")
        Given.ForNvcc = true;
      else if (Argument == "refuse-host-calls")
        Given.RefuseHostCalls = true;
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef) override {
    Errors &Filter = Errors::install(Clang.getDiagnostics());
    if (!Clang.getLangOpts().CUDA)
      return std::make_unique<ASTConsumer>();
    return std::make_unique<Consumer>(Filter, Given);
  }

  Settings Given;
};

const FrontendPluginRegistry::Add<Action>
    Registered("counterflow", "Reads CUDA sources as nvcc does");
const ParsedAttrInfoRegistry::Add<DeclarationHook>
    RegisteredHook(DeclarationHook::Name, "");

} // namespace
} // namespace cf::frontend
