#include "rewrite/counting/ProbeWriter.h"

#include "abi/Abi.h"
#include "isa/sass/analysis/Liveness.h"

namespace cf::rewrite {

using namespace probe::abi;
using sass::Atom;
using sass::RegisterId;

static sass::RegisterSet registersIn(const std::string &Operand) {
  sass::RegisterSet Set;
  if (!Operand.empty())
    for (const Atom &A : sass::parseOperand(Operand).Atoms)
      if (A.Is <= Atom::UniformPredicate && !A.isConstantRegister())
        Set.set(RegisterId::of(A.Is, A.Value));
  return Set;
}

ProbeWriter::ProbeWriter(HookWriter &Out, const KernelCode &Code,
                         const Homes &Where, const ProbeCall &Call,
                         const sass::Instruction &About, size_t Serial)
    : Out(Out), Code(Code), Where(Where), Call(Call), About(About),
      Suffix(fmt::format("_cf{}", Serial)) {
  constexpr unsigned ConvergenceBarriers = 16;
  takeUnnamed(Atom::UniformPredicate, Atom::True, 0);
  takeUnnamed(Atom::Convergence, ConvergenceBarriers, Body.Branches ? 1 : 0);
  for (size_t Index = 0;
       const auto &[First, Width] : Body.Rows[Atom::UniformRegister]) {
    const unsigned Pair = Where.OfProbe.at(&Body)[Index++];
    for (unsigned Part = 0; Part < Width; ++Part)
      Numbers[RegisterId::of(Atom::UniformRegister, First + Part)] =
          Pair + Part;
  }
  for (unsigned Word = Register; Word < WordsEnd; ++Word)
    if ((Body.Read[Word] || Body.Written[Word]) && !Code.Named[Word - Register])
      throw Refusal(fmt::format("it has no R{}, which the probe asks for",
                                Word - Register));
}

void ProbeWriter::takeUnnamed(Atom::Kind Is, unsigned End, size_t More) {
  const auto Take = [&] {
    while (End != 0)
      if (!Code.Named[RegisterId::of(Is, --End)])
        return End;
    throw Refusal("it leaves too few predicates or barriers for the probe");
  };
  if (More != 0)
    Rejoin = Take();
  for (const auto &[First, Width] : Body.Rows[Is])
    Numbers[RegisterId::of(Is, First)] = Take();
}

bool ProbeWriter::usesAddress() const {
  return Call.Site.Address && (Body.Read[Address] || Body.Read[Address + 1]);
}

bool ProbeWriter::usesGuard() const {
  return Body.Read[Guard] && !Call.Site.Guard.empty();
}

bool ProbeWriter::hasPlainGuard() const {
  const std::vector<std::string> &All = Call.Site.Guard;
  return All.size() == 1 && All[0].find('U') == std::string::npos;
}

bool ProbeWriter::countsInMemory() const {
  return std::ranges::any_of(Call.Counters, [this](const auto &Entry) {
    return !Where.Of[Entry.second].Register;
  });
}

bool ProbeWriter::carriesPredicate() const {
  return Call.Site.Values[Result].starts_with('P') &&
         (Body.Read[Result] || Body.Written[Result]);
}

std::vector<unsigned> ProbeWriter::lostWords() const {
  const sass::RegisterSet Written = sass::setOf(sass::Effects(About).Writes);
  std::vector<unsigned> Lost;
  for (unsigned Word = Operand; Word < ValuesEnd; ++Word)
    if (Call.When != probe::Where::Before && Body.Read[Word] &&
        (registersIn(Call.Site.Values[Word]) & Written).any())
      Lost.push_back(Word);
  return Lost;
}

sass::RegisterSet ProbeWriter::reads() const {
  const sass::Effects E(About);
  sass::RegisterSet Set;
  if (Call.When != probe::Where::Before)
    Set = sass::setOf(E.Reads) | sass::setOf(E.Writes);
  for (const sass::Access &A : E.Reads)
    if (usesAddress() && A.Operand == Call.Site.Address)
      Set |= sass::setOf({A});
  for (unsigned Word = Result; Word < WordsEnd; ++Word)
    if (Word >= Register && (Body.Read[Word] || Body.Written[Word]))
      Set.set(Word - Register);
    else if (Word < ValuesEnd && (Body.Read[Word] || Body.Written[Word]))
      Set |= registersIn(Call.Site.Values[Word]);
  // Predicates are borrowed only while the instruction does not need them.
  for (unsigned Number = 0; Number < Atom::True; ++Number)
    Set.reset(RegisterId::of(Atom::Predicate, Number));
  return Set;
}

ScratchFinder::Need ProbeWriter::need() const {
  ScratchFinder::Need All =
      countsInMemory() ? Out.toAdd() : ScratchFinder::Need{};
  All.Pairs += usesAddress();
  All.Singles += usesGuard() + carriesPredicate() + lostWords().size();
  // The code before the body can use any of its predicates.
  All.Predicates =
      std::max<unsigned>(All.Predicates + Body.Rows[Atom::Predicate].size(),
                         usesAddress() || usesGuard() ? 1 : 0);
  // Counting then borrows one of the body's.
  if (All.Predicates > Atom::True) {
    All.Predicates = Atom::True;
    ++All.Singles;
  }
  for (const auto &[First, Width] : Body.Rows[Atom::Register])
    ++(Width == 4 ? All.Quads : Width == 2 ? All.Pairs : All.Singles);
  return All;
}

void ProbeWriter::enter(Scratch Given) {
  S = std::move(Given);
  Own = {S.Pairs, S.Singles, S.Predicates, {}, S.Quads, {}};
  const auto Take = [](std::vector<unsigned> &From) {
    const unsigned Last = From.back();
    From.pop_back();
    return Last;
  };
  for (const auto &[First, Width] : Body.Rows[Atom::Register]) {
    const unsigned Row = Take(Width == 4   ? Own.Quads
                              : Width == 2 ? Own.Pairs
                                           : Own.Singles);
    for (unsigned Part = 0; Part < Width; ++Part)
      Numbers[First + Part] = Row + Part;
  }
  for (const auto &[First, Width] : Body.Rows[Atom::Predicate])
    Numbers[RegisterId::of(Atom::Predicate, First)] = Take(Own.Predicates);

  Out.spill(S);
  const bool TakesPredicate =
      usesAddress() || (usesGuard() && !hasPlainGuard());
  if (TakesPredicate)
    Out.savePredicates(S);
  Values[Guard] = "0x1";
  if (usesGuard()) {
    // Only the last operand of a PLOP3 can be uniform.
    std::vector<std::string> Terms = Call.Site.Guard;
    Terms.resize(3, "PT");
    std::ranges::partition(
        Terms, [](const std::string &P) { return P.find('U') == P.npos; });
    std::string Holds = Terms[0];
    if (!hasPlainGuard()) {
      Holds = fmt::format("P{}", S.Predicates[0]);
      Out("PLOP3.LUT {}, PT, {}, {}, {}, 0x80, 0x0", Holds, Terms[0], Terms[1],
          Terms[2]);
    }
    Values[Guard] = fmt::format("R{}", Take(Own.Singles));
    Out("SEL {}, RZ, 0x1, {}", Values[Guard], opposite(Holds));
  }
  if (usesAddress()) {
    const unsigned Pair = Take(Own.Pairs);
    const bool IsWide =
        Call.Site.Facts.Space & (probe::Global | probe::Generic);
    Out.findAddress(About, *Call.Site.Address, IsWide, Pair, S.Predicates[0]);
    Values[Address] = fmt::format("R{}", Pair);
    Values[Address + 1] = IsWide ? fmt::format("R{}", Pair + 1) : "";
  }
  if (TakesPredicate)
    Out.restorePredicates(S);
  for (const unsigned Word : lostWords()) {
    const std::string Kept = fmt::format("R{}", Take(Own.Singles));
    load("", Kept, Word);
    Values[Word] = Kept;
  }
  if (carriesPredicate())
    Values[Result] = fmt::format("R{}", Take(Own.Singles));
}

sass::Instruction ProbeWriter::renamed(sass::Instruction I) const {
  const auto Rename = [this](sass::Operand &O) {
    if (O.Named)
      return O.refer({.Name = O.Named->Name == HookBody::BaseLabel
                                  ? Code.Sections[Call.Section].Code.Name
                                  : O.Named->Name + Suffix});
    std::string Text = O.Text;
    for (auto A = O.Atoms.rbegin(); A != O.Atoms.rend(); ++A)
      if (A->Is <= Atom::Convergence && !A->isConstantRegister()) {
        if (const auto Found = Numbers.find(RegisterId::of(A->Is, A->Value));
            Found != Numbers.end())
          Text.replace(A->Start, A->Length,
                       sass::registerName(A->Is, Found->second));
      } else if (O.isConstant() && A->isNumber() &&
                 A->Value >= HookBody::ArgumentsConstant) {
        Text.replace(A->Start, A->Length,
                     fmt::format("{:#x}", Out.parameter() + A->Value -
                                              HookBody::ArgumentsConstant));
      }
    const bool FollowsBlank = O.FollowsBlank;
    O = sass::parseOperand(Text);
    O.FollowsBlank = FollowsBlank;
  };
  if (I.Guard)
    Rename(*I.Guard);
  std::ranges::for_each(I.Operands, Rename);
  if (I.Descriptor)
    I.Descriptor =
        Numbers.at(RegisterId::of(Atom::UniformRegister, *I.Descriptor));
  return I;
}

static std::string guardOf(const sass::Instruction &I) {
  return I.Guard ? "@" + I.Guard->Text + " " : "";
}

void ProbeWriter::load(const std::string &Guard, const std::string &Into,
                       unsigned Word) {
  const std::string From =
      Word >= Register ? fmt::format("R{}", Word - Register) : Values[Word];
  Out("{}{} {}, {}", Guard, From.starts_with('c') ? "LDC" : "MOV", Into,
      From.empty() ? "RZ" : From);
}

void ProbeWriter::store(const sass::Instruction &Marker, unsigned Word) {
  const std::string &From = Marker.Operands[1].Text;
  Hook Count;
  if (Marker.isGuarded())
    Count.Of.Predicates = {Marker.Guard->Text};
  if (Word >= CountOne && Word < Start)
    Count.Lanes = Call.Counters.at(Word);
  Scratch ToCount = Own;
  if (countsInMemory() && Own.Predicates.empty()) {
    ToCount.Predicates = {guardOf(Marker).ends_with("P0 ") ? 1U : 0U};
    ToCount.Saved = Own.Singles.back();
  }
  if (Word >= CountMany && Word < Start) {
    Out.addEach(Count, Marker.Operands[1].Atoms[0].Value, ToCount);
  } else if (Count.Lanes && Where.Of[*Count.Lanes].Register) {
    Out.voteUniformly(Count.Of, Where.Temporaries[0], Where.Temporaries[1]);
    Out.countUniformly(Where.Temporaries[0]);
    Out.addUniformly(*Count.Lanes, Where.Temporaries[0]);
  } else if (Count.Lanes) {
    Out.count(Count, ToCount);
  } else if (const std::string To = Word >= Register
                                        ? fmt::format("R{}", Word - Register)
                                        : Values[Word];
             !To.empty()) {
    Out("{}{} {}, {}", guardOf(Marker), To.starts_with('U') ? "R2UR" : "MOV",
        To, From);
  }
}

void ProbeWriter::copy(std::span<const sass::Line> Lines) {
  for (const sass::Line &L : Lines) {
    for (const std::string &Label : L.Labels)
      Out.label(Label + Suffix);
    sass::Instruction I = renamed(L.Text);
    if (const std::optional<unsigned> Word = markerOf(I); Word && I.is("LDS"))
      load(guardOf(I), I.Operands[0].Text, *Word);
    else if (Word)
      store(I, *Word);
    else if (!I.is("EXIT"))
      Out.put(std::move(I));
    else if (&L != &Body.Lines.back())
      leaveEarly(I);
  }
}

void ProbeWriter::leaveEarly(const sass::Instruction &Exit) {
  const std::string Also =
      Exit.Operands.empty() ? "" : Exit.Operands[0].Text + ", ";
  // An EXIT takes its lanes out of each barrier, so that the rest do not wait.
  for (const auto &[First, Width] : Body.Rows[Atom::Convergence])
    Out("{}BREAK {}B{}", guardOf(Exit), Also,
        Numbers.at(RegisterId::of(Atom::Convergence, First)));
  Out("{}BRA {}`(.L_end{})", guardOf(Exit), Also, Suffix);
}

void ProbeWriter::run() {
  const std::string &Predicate = Call.Site.Values[Result];
  if (carriesPredicate())
    Out("SEL {}, RZ, 0x1, !{}", Values[Result], Predicate);
  Out.savePredicates(S);
  // The hook takes its frame below the spills, and never gives it back.
  if (Body.FrameBytes != 0)
    Out.sum(sass::StackPointer, "R1", fmt::format("-{:#x}", S.stackBytes()));
  if (Body.Branches)
    Out("BSSY B{}, `(.L_rejoined{})", Rejoin, Suffix);
  copy(Body.Lines);
  if (Body.Branches) {
    Out.label(".L_end" + Suffix);
    Out("BSYNC B{}", Rejoin);
    Out.label(".L_rejoined" + Suffix);
  }
  if (Body.FrameBytes != 0)
    Out.sum(sass::StackPointer, "R1", fmt::format("{:#x}", stackBytes()));
  Out.restorePredicates(S);
  if (carriesPredicate() && Body.Written[Result])
    Out("ISETP.NE.AND {}, PT, {}, RZ, PT", Predicate, Values[Result]);
  Out.reload(S);
  Out.endLabels();
}

void ProbeWriter::writeRoutines() { copy(Body.Routines); }

} // namespace cf::rewrite
