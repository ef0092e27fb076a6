#include "passes/frontend/Assembly.h"

#include "clang/Lex/LiteralSupport.h"
#include "clang/Sema/SemaCUDA.h"

#include <map>

using namespace clang;

namespace cf::frontend {
namespace {

/// What "C" becomes, so that Sema takes it: any operand, and a comment.
constexpr llvm::StringLiteral TextConstraint = "X#C";

/// Whether a `%` before Rest means something to clang.
bool startsEscape(StringRef Rest) {
  if (!Rest.empty() && StringRef("={}").contains(Rest[0]))
    return true;
  if (!Rest.empty() && llvm::isAlpha(Rest[0]))
    Rest = Rest.drop_front();
  return !Rest.empty() && (llvm::isDigit(Rest[0]) || Rest[0] == '[');
}

/// With no operands, nvcc takes even `%r1` for a register.
std::string escapePercents(StringRef Text, bool HasOperands) {
  std::string Escaped;
  while (!Text.empty()) {
    const char C = Text.front();
    Text = Text.drop_front();
    Escaped += C;
    if (C == '%' &&
        (Text.consume_front("%") ||
         !(HasOperands ? startsEscape(Text) : Text.starts_with('='))))
      Escaped += '%';
  }
  return Escaped;
}

/// A string literal with these bytes, to stand for the token at At.
Token spell(Preprocessor &PP, StringRef Bytes, SourceLocation At) {
  std::string Text = "\"";
  llvm::raw_string_ostream(Text).write_escaped(Bytes) << '"';
  Token Literal = TokenRun::punctuator(tok::string_literal);
  PP.CreateString(Text, Literal, At, At);
  return Literal;
}

void replaceLiterals(TokenRun &Run, size_t Start, size_t End, StringRef Bytes) {
  Run.replace(Start, End - Start,
              spell(Run.preprocessor(), Bytes, Run[Start].getLocation()));
}

/// Moves At behind the string literals there, and returns their bytes.
std::string readLiterals(TokenRun &Run, size_t &At) {
  SmallVector<Token> Parts;
  for (; Run[At].is(tok::string_literal); ++At)
    Parts.push_back(Run[At]);
  if (Parts.empty())
    return "";
  const Preprocessor &PP = Run.preprocessor();
  const StringLiteralParser Literal(Parts, PP.getSourceManager(),
                                    PP.getLangOpts(), PP.getTargetInfo());
  return Literal.hadError ? "" : Literal.GetString().str();
}

/// The characters that a constant pointer points to, up to the first zero.
std::optional<std::string> constantText(Sema &S, const Expr &Pointer) {
  Expr::EvalResult Address;
  if (!Pointer.getType()->isPointerType() ||
      !Pointer.EvaluateAsRValue(Address, S.Context) || !Address.Val.isLValue())
    return std::nullopt;
  const APValue::LValueBase Base = Address.Val.getLValueBase();
  const uint64_t Start = Address.Val.getLValueOffset().getQuantity();
  if (auto *Literal =
          dyn_cast_or_null<StringLiteral>(Base.dyn_cast<const Expr *>()))
    return Literal->getBytes().substr(Start).split('\0').first.str();

  auto *Array = const_cast<VarDecl *>(
      dyn_cast_or_null<VarDecl>(Base.dyn_cast<const ValueDecl *>()));
  if (!Array || !Array->getType().isConstQualified())
    return std::nullopt;
  if (!Array->getAnyInitializer() &&
      isTemplateInstantiation(Array->getTemplateSpecializationKind()))
    S.InstantiateVariableDefinition(Pointer.getExprLoc(), Array);
  const VarDecl *Definition = nullptr;
  const APValue *Value = Array->getAnyInitializer(Definition)
                             ? Definition->evaluateValue()
                             : nullptr;
  if (!Value || !Value->isArray())
    return std::nullopt;
  std::string Text;
  for (uint64_t At = Start; At < Value->getArrayInitializedElts(); ++At) {
    const APValue &Element = Value->getArrayInitializedElt(At);
    if (!Element.isInt())
      return std::nullopt;
    if (Element.getInt().isZero())
      break;
    Text += char(Element.getInt().getExtValue());
  }
  return Text;
}

/// Texts has those of the "C" operands, by their numbers.
std::string spliceTexts(StringRef Template,
                        const std::map<unsigned, std::string> &Texts) {
  std::string Result;
  while (!Template.empty()) {
    StringRef Rest = Template;
    if (unsigned Number = 0; Rest.consume_front("%") &&
                             !Rest.consumeInteger(10, Number) &&
                             Texts.contains(Number)) {
      for (char C : Texts.at(Number))
        Result.append(C == '%' ? 2 : 1, C);
      Template = Rest;
      continue;
    }
    const size_t Length = Template.starts_with("%%") ? 2 : 1;
    Result += Template.take_front(Length);
    Template = Template.drop_front(Length);
  }
  return Result;
}

/// Leaves a zero in the operand's place, so that the others keep their numbers.
std::string takeText(Sema &S, GCCAsmStmt &Asm, unsigned Input) {
  const SourceLocation At = Asm.getInputExpr(Input)->getExprLoc();
  const std::optional<std::string> Text =
      constantText(S, *Asm.getInputExpr(Input));
  if (!Text)
    S.Diags.Report(At, S.Diags.getCustomDiagID(
                           DiagnosticsEngine::Error,
                           "the operand of a \"C\" constraint must be a "
                           "constant array of characters"));
  Asm.setInputExpr(Input, S.ActOnIntegerConstant(At, 0).get());
  return Text.value_or("");
}

/// The scalar that an object stands for: that of its only conversion, or else
/// the constraint's. Null if it has no conversion.
QualType scalarFor(ASTContext &Context, const CXXRecordDecl &Class,
                   StringRef Constraint) {
  const auto Conversions = Class.getVisibleConversionFunctions();
  if (Conversions.empty())
    return {};
  if (auto *Only = dyn_cast<CXXConversionDecl>(
          (*Conversions.begin())->getUnderlyingDecl());
      Only && llvm::hasSingleElement(Conversions))
    return Only->getConversionType().getNonReferenceType().getUnqualifiedType();
  return llvm::StringSwitch<QualType>(Constraint)
      .Case("h", Context.ShortTy)
      .Case("l", Context.LongLongTy)
      .Case("f", Context.FloatTy)
      .Case("d", Context.DoubleTy)
      .Default(Context.IntTy);
}

void convertObject(Sema &S, GCCAsmStmt &Asm, unsigned Input,
                   DeclContext &Function) {
  Expr *Operand = Asm.getInputExpr(Input);
  const CXXRecordDecl *Class = Operand->getType()->getAsCXXRecordDecl();
  const std::string Constraint = Asm.getInputConstraint(Input);
  if (!Class || !Class->hasDefinition() || Constraint.size() != 1 ||
      !StringRef("hrlfdn").contains(Constraint))
    return;
  const QualType Scalar = scalarFor(S.Context, *Class, Constraint);
  if (Scalar.isNull() || !Scalar->isScalarType())
    return;
  const Sema::SynthesizedFunctionScope InFunction(S, &Function);
  const ExprResult Value = S.PerformImplicitConversion(
      Operand, Scalar, AssignmentAction::Converting);
  if (Value.isUsable())
    Asm.setInputExpr(Input, S.MaybeCreateExprWithCleanups(Value.get()));
}

void completeStatement(Sema &S, Stmt *Node, FunctionDecl *Function) {
  if (!Node)
    return;
  if (auto *Lambda = dyn_cast<LambdaExpr>(Node))
    return completeAssembly(S, *Lambda->getCallOperator());
  for (Stmt *Child : Node->children())
    completeStatement(S, Child, Function);
  auto *Asm = dyn_cast<GCCAsmStmt>(Node);
  if (!Asm || !Function ||
      S.CUDA().IdentifyTarget(Function) == CUDAFunctionTarget::Host)
    return;
  std::map<unsigned, std::string> Texts;
  for (unsigned Input = 0; Input < Asm->getNumInputs(); ++Input) {
    const Expr *Operand = Asm->getInputExpr(Input);
    if (Operand->isInstantiationDependent() || isa<IntegerLiteral>(Operand))
      continue;
    if (Asm->getInputConstraint(Input) == TextConstraint)
      Texts[Asm->getNumOutputs() + Input] = takeText(S, *Asm, Input);
    else
      convertObject(S, *Asm, Input, *Function);
  }
  if (Texts.empty())
    return;
  // clang reads the template's spelling again when it generates the code.
  const Token Template =
      spell(S.PP, spliceTexts(Asm->getAsmString(), Texts), Asm->getAsmLoc());
  Asm->setAsmStringExpr(S.ActOnStringLiteral(Template).get());
}

} // namespace

void respellAssembly(TokenRun &Run, bool OnDevice) {
  size_t Start = 1;
  bool HasOperands = false;
  for (; Run[Start].isOneOf(tok::kw_volatile, tok::kw_inline, tok::kw_goto);
       ++Start)
    HasOperands |= Run[Start].is(tok::kw_goto);
  if (Run[Start++].isNot(tok::l_paren))
    return;
  size_t End = Start;
  const std::string Template = readLiterals(Run, End);
  // With no colon, clang too takes the text as it is.
  if (!Run[End].isOneOf(tok::colon, tok::coloncolon))
    return;

  for (size_t At = End; !Run[At].isOneOf(tok::r_paren, tok::semi, tok::eof);) {
    const size_t First = At;
    if (Run[At].is(tok::string_literal)) {
      if (readLiterals(Run, At) == "C" && OnDevice) {
        replaceLiterals(Run, First, At, TextConstraint);
        At = First + 1;
      }
    } else if (Run[At].is(tok::l_paren)) {
      HasOperands = true;
      At = Run.closing(At) + 1;
      if (Run[At].is(tok::string_literal))
        Run.insert(At, TokenRun::punctuator(tok::comma));
    } else {
      ++At;
    }
  }
  if (const std::string Escaped = escapePercents(Template, HasOperands);
      OnDevice && Escaped != Template)
    replaceLiterals(Run, Start, End, Escaped);
}

void completeAssembly(Sema &S, Decl &D) {
  if (D.isInvalidDecl() || D.isTemplated())
    return;
  if (auto *Function = dyn_cast<FunctionDecl>(&D)) {
    if (Function->doesThisDeclarationHaveABody())
      completeStatement(S, Function->getBody(), Function);
  } else if (auto *Variable = dyn_cast<VarDecl>(&D)) {
    completeStatement(S, Variable->getInit(), nullptr);
  } else if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
    for (Decl *Inner : cast<DeclContext>(D).decls())
      completeAssembly(S, *Inner);
  }
}

} // namespace cf::frontend
