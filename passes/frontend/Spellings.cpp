#include "passes/frontend/Spellings.h"

#include "passes/frontend/Assembly.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cstring>

using namespace clang;

namespace cf::frontend {
namespace {

StringRef nameOf(const Token &T) {
  return T.is(tok::identifier) ? T.getIdentifierInfo()->getName() : "";
}

int openingAngles(const Token &T) {
  return T.is(tok::less) + 2 * T.is(tok::lessless) +
         3 * T.is(tok::lesslessless);
}

int closingAngles(const Token &T) {
  return T.is(tok::greater) + 2 * T.is(tok::greatergreater) +
         3 * T.is(tok::greatergreatergreater);
}

/// Spares most `<` the cost of looking ahead.
bool standsBeforeAngle(const Token &T, const SourceManager &Sources) {
  const char *Behind =
      Sources.getCharacterData(T.getLocation()) + T.getLength();
  return Behind[std::strspn(Behind, " \t\r\n\\")] == '<';
}

/// k << <1, 2 >> >(x)   ->   k<<<1, 2>>>(x)
void joinLaunchBrackets(TokenRun &Run) {
  size_t Opened = 0;
  int Angles = 0;
  while (Angles < 3 && openingAngles(Run[Opened]) > 0)
    Angles += openingAngles(Run[Opened++]);
  if (Angles != 3)
    return;
  if (Opened > 1)
    Run.replace(0, Opened, TokenRun::punctuator(tok::lesslessless));

  // Templates in the configuration may end in `>>>(` too, so the last counts.
  size_t First = 0, End = 0;
  for (size_t At = 1; !Run[At].isOneOf(tok::semi, tok::r_paren, tok::r_brace,
                                       tok::eof, tok::lesslessless) &&
                      !(End != 0 && openingAngles(Run[At]) == 2);) {
    size_t Behind = At;
    int Count = 0;
    while (closingAngles(Run[Behind]) > 0)
      Count += closingAngles(Run[Behind++]);
    if (Count >= 3 && Run[Behind].is(tok::l_paren))
      std::tie(First, End, Angles) = std::tuple(At, Behind, Count);
    At = Run.closing(Behind) + (Run[Behind].isNot(tok::semi) || Behind == At);
  }
  if (End == 0 || Run[End - 1].is(tok::greatergreatergreater))
    return;
  SmallVector<Token> Joined(Angles - 3, TokenRun::punctuator(tok::greater));
  Joined.push_back(TokenRun::punctuator(tok::greatergreatergreater));
  Run.replace(First, End - First, Joined);
}

/// k<<<{2, 2}, {16, 16}>>>   ->   k<<<dim3{2, 2}, dim3{16, 16}>>>
void nameLaunchSizes(TokenRun &Run) {
  for (size_t At = 0; !Run[At].isOneOf(tok::greatergreatergreater, tok::semi,
                                       tok::r_paren, tok::r_brace, tok::eof);
       At = Run.closing(At) + 1)
    if (Run[At].isOneOf(tok::lesslessless, tok::comma) &&
        Run[At + 1].is(tok::l_brace))
      Run.insert(At + 1,
                 {TokenRun::punctuator(tok::coloncolon), Run.word("dim3")});
}

const PragmaLoopHintInfo *asUnroll(const Token &T) {
  if (T.isNot(tok::annot_pragma_loop_hint))
    return nullptr;
  auto *Hint = static_cast<const PragmaLoopHintInfo *>(T.getAnnotationValue());
  return nameOf(Hint->PragmaName) == "unroll" ? Hint : nullptr;
}

/// nvcc passes over a `#pragma unroll` that has no loop, or a negative count.
bool isIdleUnroll(TokenRun &Run) {
  const PragmaLoopHintInfo *Hint = asUnroll(Run[0]);
  if (!Hint)
    return false;
  const Token Next = Run[1];
  return asUnroll(Next) ||
         (!Hint->Toks.empty() && Hint->Toks.front().is(tok::minus)) ||
         !(Next.isAnnotation() ||
           Next.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do, tok::l_square));
}

bool isBuiltinIndex(StringRef Name) {
  return Name == "threadIdx" || Name == "blockIdx" || Name == "blockDim" ||
         Name == "gridDim";
}

} // namespace

void Spellings::watch(Token &Next) {
  const llvm::SaveAndRestore Guard(LookingAhead, true);
  {
    TokenRun Run(S.getPreprocessor(), Next);
    if (ForNvcc)
      respellForNvcc(Run);
    respell(Run);
  }
  OpenBraces += Next.is(tok::l_brace) - Next.is(tok::r_brace);
  Previous = Next.getKind();
}

bool Spellings::startsDeclaration() const {
  return Previous == tok::semi || Previous == tok::r_brace ||
         Previous == tok::l_brace;
}

void Spellings::respell(TokenRun &Run) {
  const Token First = Run[0];
  if (openingAngles(First) > 0 && Previous != tok::kw_operator &&
      (First.isNot(tok::less) || standsBeforeAngle(First, S.SourceMgr)))
    joinLaunchBrackets(Run);
  else if (OpenBraces == 0 && startsDeclaration() && nameOf(First) == "main" &&
           Run[1].is(tok::l_paren))
    Run.insert(0, Run.word("int"));
  if (Run[0].is(tok::lesslessless) && Previous != tok::kw_operator)
    nameLaunchSizes(Run);
}

void Spellings::respellForNvcc(TokenRun &Run) {
  while (isIdleUnroll(Run))
    Run.replace(0, 1, {});
  if (Learnt.mayConcern(Run[0].getLocation()))
    applyLessons(Run);
  const Token First = Run[0];
  if (First.is(tok::kw_asm))
    respellAssembly(Run, S.getLangOpts().CUDAIsDevice);
  else if (First.is(tok::kw_template) &&
           (startsDeclaration() || Previous == tok::kw_extern))
    completeInstantiation(Run);
  else if (isBuiltinIndex(nameOf(First)) &&
           !Run[1].isOneOf(tok::period, tok::l_paren, tok::l_brace,
                           tok::equal) &&
           (Previous == tok::kw_return ||
            (tok::getPunctuatorSpelling(Previous) && Previous != tok::period &&
             Previous != tok::arrow && Previous != tok::coloncolon)))
    WholeIndices.push_back(First.getLocation());
}

void Spellings::applyLessons(TokenRun &Run) {
  const SourceLocation Start = Run[0].getLocation();
  if (Run[0].is(tok::kw_extern))
    for (size_t At = 1; !Run[At].isOneOf(tok::semi, tok::l_brace, tok::eof);
         ++At)
      if (Run[At].is(tok::identifier) &&
          Learnt.has(Lesson::Static, Learnt.place(Run[At].getLocation())))
        return Run.replace(0, 1, Run.word("static"));

  const ArrayRef<std::string> Wrappers =
      Learnt.details(Lesson::Wrapped, Learnt.place(Start));
  if (Wrappers.empty() || !Wrapped.insert(Start).second)
    return;
  for (StringRef Wrapper : Wrappers) {
    const auto [Function, Last] = Wrapper.split(' ');
    size_t At = Run.closing(0);
    while (!Run[At].isOneOf(tok::semi, tok::eof) &&
           Learnt.place(Run[At].getLocation()) != Last)
      At = Run.closing(At + 1);
    if (Run[At].isOneOf(tok::semi, tok::eof))
      continue;
    // The call has the range of its argument, so that it can be wrapped in
    // turn.
    Token Close = TokenRun::punctuator(tok::r_paren);
    Close.setLocation(Run[At].getLocation());
    Run.insert(At + 1, Close);
    Run.insert(0, {Run.word(Function), TokenRun::punctuator(tok::l_paren)});
  }
}

/// clang finds the template of `template void f<int>(int);` only if the two
/// name the same spaces.
void Spellings::completeInstantiation(TokenRun &Run) const {
  if (Run[1].isOneOf(tok::less, tok::kw_class, tok::kw_struct, tok::kw_union))
    return;
  SpaceSet Wanted = 0;
  int Angles = 0;
  for (size_t At = 1; !Run[At].isOneOf(tok::semi, tok::eof);
       At = Run.closing(At) + 1) {
    const Token T = Run[At];
    Angles += openingAngles(T) - closingAngles(T);
    if (Angles == 0 && T.is(tok::identifier) &&
        Run[At + 1].isOneOf(tok::less, tok::l_paren))
      Wanted = Functions.ofTemplatesNamed(*T.getIdentifierInfo());
  }
  const Token Open = TokenRun::punctuator(tok::l_paren);
  const Token Close = TokenRun::punctuator(tok::r_paren);
  for (auto [Space, Name] : {std::pair(OnHost, "host"), {OnDevice, "device"}})
    if ((Wanted & Space) && (Wanted & OnDevice))
      Run.insert(1, {Run.word("__attribute__"), Open, Open, Run.word(Name),
                     Close, Close});
}

} // namespace cf::frontend
