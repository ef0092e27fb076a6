// A hook in uniform registers has three steps, and each must wait for the one
// before. So they are spread over the block, with the kernel's own instructions
// in between.
//
// A warp flushes when all of its active lanes exit. If only some do, the
// registers stay with the others. The test is a branch that cannot split, so
// the lanes stay together as they do in the kernel.

#include "rewrite/counting/Weaving.h"

#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Timing.h"
#include "rewrite/counting/ProbeWriter.h"

#include <deque>

namespace cf::rewrite {
namespace {

/// The scheduler leaves this between uniform instructions that depend.
constexpr uint64_t StepCycles = 6;
constexpr std::string_view FlushLabel = ".L_cf_flush";

class Weaver {
public:
  Weaver(const KernelCode &Code, uint32_t Section, const Homes &Where,
         unsigned AtLaunch, uint32_t Parameter)
      : Code(Code), Result{Code.Sections[Section], {}},
        Old(Result.Old.Code.Lines), Where(Where),
        Finder(Code, Section, AtLaunch),
        Out(Where, Code.Architecture, Parameter), IsKernel(Section == 0),
        Before(Old.size()), EndsBlock(Old.size()) {
    Result.Code.Name = Result.Old.Code.Name;
    for (const Routine &R : Code.Routines)
      for (const CodeBlock &B : R.Blocks)
        if (R.Section == Section)
          EndsBlock[B.End - 1] = true;
  }

  /// The counters of a hook may have different homes.
  void place(const Hook &H) {
    if (H.Is == Hook::Leave) {
      Leaves.emplace(H.Last, H);
      return;
    }
    Hook InMemory = H;
    Hook InRegisters = H;
    for (const auto Counter : {&Hook::Lanes, &Hook::Issues})
      if (const std::optional<uint32_t> Index = H.*Counter)
        ((Where.Of[*Index].Register ? InMemory : InRegisters).*Counter).reset();
    if (InRegisters.Lanes || InRegisters.Issues)
      Before[lineFor(H)].Uniform.push_back(InRegisters);
    if (H.Is == Hook::Count && !InMemory.Lanes && !InMemory.Issues)
      return;
    const sass::Instruction &I = Old[H.Last].Text;
    const Scratch S = Finder.find(
        H, Out.toAdd(H.Is == Hook::Measure ? ToMeasure
                     : H.Is == Hook::Split ? ScratchFinder::Need{.Singles = 1}
                                           : ScratchFinder::Need{}));
    SpillBytes = std::max(SpillBytes, S.stackBytes());
    if (H.Is == Hook::Measure)
      measure(Out, H, I, S);
    else if (H.Is == Hook::Split)
      Out.countSplit(H, I, S);
    else
      Out.count(InMemory, S);
    std::ranges::move(Out.take(), std::back_inserter(Before[S.Line].Lines));
  }

  void place(const ProbeCall &Call) {
    const sass::Instruction &I = Old[Call.Line].Text;
    ProbeWriter Writer(Out, Code, Where, Call, I, ++Copies);
    Hook H{.Last = Call.Line, .Reads = Writer.reads()};
    ReadsStackPointer |= H.Reads[sass::StackPointer];
    const bool IsBehind = Call.When != probe::Where::Before;
    const bool FollowsCall = IsBehind && I.is("CALL");
    H.Encloses = IsBehind && !FollowsCall && !I.is("USETMAXREG") &&
                 Finder.canPrecede(H.Last) && Finder.canPrecede(H.Last + 1);
    // The instructions that nothing can stand between have no values to give.
    for (H.Last += IsBehind && !H.Encloses; !Finder.canPrecede(H.Last);)
      H.Last += IsBehind ? 1 : -1;
    H.First = H.Last;
    Planned &Here = Before[H.Last - (IsBehind && !H.Encloses ? 1 : 0)];
    H.Reads |= H.Encloses ? Here.Held : sass::RegisterSet();
    Scratch S = Finder.find(H, Writer.need());
    if (H.Encloses) {
      S.FirstWord = std::exchange(Here.Spills, Here.Spills + S.Spilled.size());
      Here.Held |= S.registers();
    }
    if (Call.Body->FrameBytes != 0 && !Code.StackSetUp)
      throw Refusal("it has no stack, which the probe needs");
    Writer.enter(std::move(S));
    if (H.Encloses)
      std::ranges::move(Out.take(), std::back_inserter(Here.Opening));
    Writer.run();
    std::vector<sass::Line> Lines = Out.take();
    std::vector<sass::Line> &To = IsBehind ? Here.Behind : Here.Probed;
    To.insert(H.Encloses ? To.begin() : To.end(),
              std::make_move_iterator(Lines.begin()),
              std::make_move_iterator(Lines.end()));
    Here.IsReplaced |= Call.When == probe::Where::Instead;
    Writer.writeRoutines();
    std::ranges::move(Out.take(), std::back_inserter(Routines));
    SpillBytes = std::max(SpillBytes, Writer.stackBytes());
  }

  /// Below the stack pointer.
  uint32_t SpillBytes = 0;
  bool ReadsStackPointer = false;

  EditedFunction weave(bool UsesStack) {
    if (IsKernel) {
      Out.publishEarlier();
      Out.begin();
      // Hooks can come before the kernel's own line for that.
      if (UsesStack)
        Out.put(Old[*Code.StackSetUp].Text);
      append(Out.take());
    }
    // The branch to itself that ptxas puts last, and its padding, stay last.
    size_t End = Old.size();
    while (End > 1 && !EndsBlock[End - 1])
      --End;
    for (uint32_t Index = 0; Index < Old.size(); ++Index) {
      if (Index == End)
        writeEnds();
      const size_t First = Result.Code.Lines.size();
      writeBefore(Index);
      sass::Line Kept = Old[Index];
      std::vector<std::string> Labels = std::exchange(Kept.Labels, {});
      Kept.Number = Index + 1;
      Cycle += Kept.Field->Stall;
      // A kernel with no stack never waits for its stack pointer.
      if (UsesStack && IsKernel && Index == Code.StackSetUp) {
        Kept.Field.reset();
        Kept.Raw.reset();
      }
      if (Before[Index].IsReplaced)
        turnOff(Kept);
      Result.Code.Lines.push_back(std::move(Kept));
      Result.Origins.emplace_back(Index);
      std::ranges::move(Labels,
                        std::back_inserter(Result.Code.Lines[First].Labels));
      writeBehind(Index);
    }
    if (End == Old.size())
      writeEnds();
    return std::move(Result);
  }

private:
  struct Planned {
    std::vector<Hook> Uniform;
    std::vector<sass::Line> Lines;
    // A probe's: before the line, around it, and before the next one's labels.
    std::vector<sass::Line> Probed;
    std::vector<sass::Line> Opening;
    std::vector<sass::Line> Behind;
    /// What the hooks around the line have taken.
    sass::RegisterSet Held;
    uint32_t Spills = 0;
    bool IsReplaced = false;
  };

  /// It still raises its barriers.
  void turnOff(sass::Line &L) const {
    constexpr unsigned GuardBit = 12;
    L.Raw->setField(GuardBit, 4, 0xf);
    L.Text.Guard = sass::parseOperand(
        sass::unitOf(L.Text, Code.Architecture) == sass::Unit::Uniform ? "!UPT"
                                                                       : "!PT");
  }

  void writeBehind(uint32_t Index) {
    std::vector<sass::Line> &Lines = Before[Index].Behind;
    if (Lines.empty())
      return;
    // A call is to return to the hooks, which a branch past it must not run.
    if (Old[Index].Text.is("CALL")) {
      const std::string Label = fmt::format(".L_cf_back{}", Index);
      Lines.front().Labels.push_back(Label);
      returnTo(Label, Old[Index + 1].Labels);
    }
    append(std::move(Lines));
  }

  void returnTo(const std::string &Label, const std::vector<std::string> &Was) {
    std::vector<sass::Line> &All = Result.Code.Lines;
    for (size_t Index = All.size() - 1; Index-- != 0;) {
      if (Result.Origins[Index] && All[Index].Text.is("CALL"))
        return;
      for (sass::Operand &O : All[Index].Text.Operands)
        if (std::optional<sass::Reference> Name = O.Named;
            Name && All[Index].Text.is("MOV UMOV LEPC"))
          if (std::string &Target =
                  Name->AddedLabel.empty() ? Name->Name : Name->AddedLabel;
              std::ranges::count(Was, Target) != 0) {
            Target = Label;
            O.refer(*Name);
          }
    }
  }

  /// A hook whose vote is in a temporary register.
  struct Started {
    uint32_t Counter;
    unsigned Register;
    bool IsCounted;
    uint64_t Due;
  };

  /// A block's own hook comes early, to have time for its steps. Any other must
  /// wait for its predicates, as the line that it is about does.
  [[nodiscard]] uint32_t lineFor(const Hook &H) const {
    for (uint32_t Step = 0; Step <= H.Last - H.First; ++Step)
      if (const uint32_t Line =
              H.Of.Predicates.empty() ? H.First + Step : H.Last - Step;
          Finder.canPrecede(Line))
        return Line;
    throw Refusal("it has no place for a hook before its " +
                  Old[H.Last].Text.Opcode);
  }

  /// The cache of operands is for the very next instruction, but can keep a
  /// register for longer: past a hook that spills it, or until a hook reads
  /// what the kernel has written since.
  void dropReuse(const std::vector<sass::Line> &Added) {
    constexpr size_t Reach = 16;
    sass::RegisterSet Named;
    for (const sass::Line &L : Added) {
      const sass::Effects E(L.Text);
      Named |= sass::setOf(E.Reads) | sass::setOf(E.Writes);
    }
    std::vector<sass::Line> &All = Result.Code.Lines;
    // A line that no longer fills the cache leaves it to an earlier one.
    sass::RegisterSet Written;
    bool HasDropped = false;
    for (size_t Back = 1; Back <= std::min(Reach, All.size()); ++Back) {
      sass::Line &L = All[All.size() - Back];
      const sass::Effects E(L.Text);
      Written |= sass::setOf(E.Writes);
      const auto IsAtRisk = [&](const sass::Access &A) {
        return A.Operand < L.Text.Operands.size() &&
               L.Text.Operands[A.Operand].has(sass::Operand::Reuse) &&
               (Back == 1 ||
                (sass::setOf({A}) & (HasDropped ? Named | Written : Named))
                    .any());
      };
      if (std::ranges::none_of(E.Reads, IsAtRisk))
        continue;
      HasDropped = true;
      for (sass::Operand &O : L.Text.Operands)
        O.Flags &= ~(1 << sass::Operand::Reuse);
      if (L.Raw)
        L.Raw->setField(sass::Control::FirstReuseBit, sass::Control::ReuseBits,
                        0);
    }
  }

  void append(std::vector<sass::Line> Lines) {
    std::vector<sass::Line> &All = Result.Code.Lines;
    if (!Lines.empty())
      dropReuse(Lines);
    Cycle += Lines.size();
    std::ranges::move(Lines, std::back_inserter(All));
    Result.Origins.resize(All.size());
  }

  void stepOldest() {
    Started S = Waiting.front();
    Waiting.pop_front();
    Cycle = std::max(Cycle, S.Due);
    if (S.IsCounted) {
      Out.addUniformly(S.Counter, S.Register);
      return;
    }
    Out.countUniformly(S.Register);
    Waiting.push_back({S.Counter, S.Register, true, Cycle + StepCycles});
  }

  void start(const Hook &H) {
    if (H.Lanes) {
      const size_t Needed = H.Of.Predicates.size() > 1 ? 2 : 1;
      while (Waiting.size() + Needed > Where.Temporaries.size())
        stepOldest();
      std::vector<unsigned> Free = Where.Temporaries;
      for (const Started &S : Waiting)
        std::erase(Free, S.Register);
      Out.voteUniformly(H.Of, Free.front(), Free.back());
      Waiting.push_back({*H.Lanes, Free.front(), false, Cycle + StepCycles});
    }
    if (H.Issues)
      Out.addOneUniformly(*H.Issues);
  }

  void writeBefore(uint32_t Index) {
    std::ranges::for_each(Before[Index].Uniform,
                          [this](const Hook &H) { start(H); });
    append(Out.take());
    append(std::move(Before[Index].Lines));
    const bool IsGoodPlace = Index != 0 && Finder.canPrecede(Index) &&
                             !Old[Index - 1].Text.hasReuse();
    uint32_t Next = Index;
    while (!EndsBlock[Next] && Next + 1 < Old.size() &&
           !Finder.canPrecede(Next + 1))
      ++Next;
    // Lanes can take turns at the end of a block, while they wait for others,
    // and when they release others.
    Planned &Here = Before[Index];
    const bool IsLastPlace =
        EndsBlock[Next] || !Here.Probed.empty() ||
        !Before[Next].Behind.empty() ||
        Old[Index].Text.is(
            "ACQBULK BAR BMOV BPT BREAK SYNCS UCGABAR* USETMAXREG");
    while (!Waiting.empty() &&
           (IsLastPlace || (IsGoodPlace && Waiting.front().Due <= Cycle)))
      stepOldest();
    append(Out.take());
    append(std::move(Here.Probed));
    append(std::move(Here.Opening));
    if (const auto Found = Leaves.find(Index); Found != Leaves.end())
      leave(Found->second);
    append(Out.take());
  }

  void leave(const Hook &H) {
    if (!H.Issues && Where.Registers.empty())
      return;
    if (Where.Alive)
      Out.noteLeaving(H.Of);
    const std::vector<std::string> &All = H.Of.Predicates;
    const std::string Label = H.Issues ? fmt::format(".L_cf_leave{}", H.Last)
                                       : std::string(FlushLabel);
    if (All.empty())
      Out("BRA `({})", Label);
    else if (All.size() == 1)
      Out("@{} BRA.U `({})", All[0], Label);
    else
      Out("@{} BRA.U {}, `({})", All[0], All[1], Label);
  }

  /// A callee cannot see what its caller's stores have yet to read.
  void drain() {
    if (IsKernel)
      return;
    Out("@!PT LDS RZ, [RZ]");
    Out("NOP");
    std::vector<sass::Line> Lines = Out.take();
    Lines[0].Field = {.WriteBarrier = 0, .Stall = 2};
    Lines[1].Field = {.Waits = sass::Control::AllBarriers};
    append(std::move(Lines));
  }

  void writeEnds() {
    append(std::move(Routines));
    if (Leaves.empty())
      return;
    const Scratch S = Finder.findAtExit(HookWriter::ToFlush);
    for (const auto &[Line, H] : Leaves) {
      if (!H.Issues)
        continue;
      Out.label(fmt::format(".L_cf_leave{}", Line));
      if (Where.Of[*H.Issues].Register) {
        Out.addOneUniformly(*H.Issues);
      } else {
        drain();
        Out.count({.Issues = H.Issues}, S);
      }
      if (Where.Registers.empty())
        Out("EXIT");
      else
        Out("BRA `({})", FlushLabel);
      append(Out.take());
    }
    if (Where.Registers.empty())
      return;
    Out.label(std::string(FlushLabel));
    drain();
    Out.flush(S);
    append(Out.take());
  }

  const KernelCode &Code;
  EditedFunction Result;
  const std::vector<sass::Line> &Old;
  const Homes &Where;
  const ScratchFinder Finder;
  HookWriter Out;
  const bool IsKernel;
  /// By old line.
  std::vector<Planned> Before;
  std::vector<bool> EndsBlock;
  std::map<uint32_t, Hook> Leaves;
  std::deque<Started> Waiting;
  /// Of a probe's hooks.
  size_t Copies = 0;
  std::vector<sass::Line> Routines;
  /// The least time since the section's start.
  uint64_t Cycle = 0;
};

} // namespace

WovenCode weaveHooks(const KernelCode &Code, const HookPlan &Plan,
                     const Homes &Where, unsigned AtLaunch,
                     uint32_t Parameter) {
  std::deque<Weaver> Sections;
  for (uint32_t Section = 0; Section < Code.Sections.size(); ++Section)
    Sections.emplace_back(Code, Section, Where, AtLaunch, Parameter);
  for (const Hook &H : Plan.Hooks)
    Sections[H.Section].place(H);
  for (const ProbeCall &Call : Plan.Probed)
    Sections[Call.Section].place(Call);
  WovenCode Result;
  for (const Weaver &Each : Sections)
    Result.SpillBytes = std::max(Result.SpillBytes, Each.SpillBytes);
  for (Weaver &Each : Sections)
    Result.Sections.push_back(Each.weave(
        Result.SpillBytes != 0 || (Each.ReadsStackPointer && Code.StackSetUp)));
  return Result;
}

} // namespace cf::rewrite
