#include "rewrite/counting/Counting.h"

#include "abi/Abi.h"
#include "abi/Hardware.h"

namespace cf::rewrite {
namespace {

/// The table of a LOP3 for `a | b`, or for `a & b`.
std::string_view joinOf(const Condition &Of) {
  return Of.IsInverted ? "0xfc" : "0xc0";
}

std::string termOf(const Condition &Of, size_t Index) {
  return Of.Predicates.empty() ? "PT"
         : Of.IsInverted       ? opposite(Of.Predicates[Index])
                               : Of.Predicates[Index];
}

} // namespace

void HookWriter::sum(unsigned Into, const std::string &A,
                     const std::string &B) {
  (*this)("IADD3 R{}, {}{}, {}, RZ", Into, namesCarries() ? "PT, PT, " : "", A,
          B);
}

void HookWriter::sumPairs(unsigned Into, const std::array<std::string, 2> &A,
                          const std::array<std::string, 2> &B, unsigned Carry) {
  (*this)("IADD3 R{}, P{}, {}{}, {}, RZ", Into, Carry,
          namesCarries() ? "PT, " : "", A[0], B[0]);
  (*this)("IADD3.X R{}, {}{}, {}, RZ, P{}, !PT", Into + 1,
          namesCarries() ? "PT, PT, " : "", A[1], B[1], Carry);
}

void HookWriter::locateShard() {
  HookWriter &Out = *this;
  const std::string_view Load = uniformLoad();
  const unsigned Number = Where.Temporaries[0];
  const unsigned Mask = Where.Temporaries[1];
  Out("S2UR UR{}, SR_VIRTUALSMID", Number);
  Out("{}.U8 UR{}, c[0x0][{:#x}]", Load, Mask,
      Parameter + offsetof(abi::LaunchArgs, ShardMask));
  Out("{}.64 UR{}, c[0x0][{:#x}]", Load, *Where.Shard,
      Parameter + offsetof(abi::LaunchArgs, Slot));
  Out("ULOP3.LUT UR{0}, UR{0}, UR{1}, URZ, 0xc0, !UPT", Number, Mask);
  Out("UIMAD.WIDE.U32 UR{0}, UR{1}, {2:#x}, UR{0}", *Where.Shard, Number,
      Where.ShardBytes);
}

void HookWriter::begin() {
  for (const Homes::Held &H : Where.Registers)
    for (unsigned Part = 0; Part <= H.IsPair; ++Part)
      (*this)("UMOV UR{}, {:#x}", H.Register + Part, H.Initial);
  if (Where.Alive)
    (*this)("VOTEU.ANY UR{}, UPT, PT", *Where.Alive);
  if (Where.One)
    (*this)("UMOV UR{}, 0x1", *Where.One);
  if (Where.Shard && Where.UsesMemory)
    locateShard();
}

void HookWriter::noteLeaving(const Condition &Of) {
  voteUniformly(Of, Where.Temporaries[0], Where.Temporaries[1]);
  // a & ~b
  (*this)("ULOP3.LUT UR{0}, UR{0}, UR{1}, URZ, 0x30, !UPT", *Where.Alive,
          Where.Temporaries[0]);
}

void HookWriter::addToWord(std::string_view Guard, const std::string &Base,
                           uint32_t Word, unsigned Amount) {
  (*this)("@{} {}.E.ADD.64.STRONG.GPU [{}+{:#x}], R{}", Guard,
          Architecture >= 90 ? "REDG" : "RED", Base,
          (abi::SlotHeaderWords + Word) * sizeof(uint64_t), Amount);
}

/// The lane of rank k takes word k, and again until there are no more.
void HookWriter::flushSome(std::span<const Homes::Held> Some,
                           const Scratch &S) {
  HookWriter &Out = *this;
  const unsigned Value = S.Pairs[0];
  const unsigned Rank = S.Singles[0];
  const unsigned Word = S.Singles[1];
  const unsigned Offset = S.Singles[2];
  const unsigned Part = S.Singles[3];
  const std::vector<unsigned> &P = S.Predicates;
  const uint32_t First = Some.front().FirstWord;
  const uint32_t Words = Some.back().FirstWord + Some.back().words() - First;
  const std::string Again = fmt::format(".L_cf_flush{}", First);

  Out("MOV R{}, R{}", Word, Rank);
  label(Again);
  Out("MOV R{}, UR{}", Value, Some.front().Register);
  if (Some.front().IsPair)
    Out("MOV R{}, UR{}", Value + 1, Some.front().Register + 1);
  else
    Out("MOV R{}, RZ", Value + 1);
  // Several tests at a time, since each must be waited for.
  for (auto Rest = Some.subspan(1); !Rest.empty();) {
    const size_t Count = std::min(Rest.size(), P.size());
    for (size_t Index = 0; Index < Count; ++Index)
      Out("ISETP.LT.U32.AND P{}, PT, R{}, {:#x}, PT", P[Index], Word,
          Rest[Index].FirstWord - First);
    for (size_t Index = 0; Index < Count; ++Index)
      for (unsigned Half = 0; Half <= Rest[Index].IsPair; ++Half)
        Out("SEL R{0}, R{0}, UR{1}, P{2}", Value + Half,
            Rest[Index].Register + Half, P[Index]);
    Rest = Rest.subspan(Count);
  }
  Out("SHF.L.U32 R{}, R{}, 0x3, RZ", Offset, Word);
  Out("ISETP.LT.U32.AND P{}, PT, R{}, {:#x}, PT", P[0], Word, Words);
  if (const auto Small =
          std::ranges::count(Some, false, &Homes::Held::IsPair)) {
    Out("ISETP.LT.U32.AND P{}, PT, R{}, {:#x}, PT", P[1], Word,
        Small * Some.front().words());
    Out("SHF.R.W.U32.HI R{}, RZ, R{}, R{}", Part, Offset, Value);
    Out("LOP3.LUT R{0}, R{0}, 0xff, RZ, 0xc0, !PT", Part);
    Out("SEL R{0}, R{1}, R{0}, P{2}", Value, Part, P[1]);
  }
  sum(Word, fmt::format("R{}", Word),
      fmt::format("UR{}", Where.Temporaries[0]));
  Out("LOP3.LUT R{}, R{}, R{}, RZ, 0xfc, !PT", Part, Value, Value + 1);
  Out("ISETP.NE.U32.AND P{0}, PT, R{1}, RZ, P{0}", P[0], Part);
  sum(Part, fmt::format("R{}", Word), fmt::format("-R{}", Rank));
  Out("ISETP.LT.U32.AND P{}, PT, R{}, {:#x}, PT", P[1], Part, Words);
  addToWord(fmt::format("P{}", P[0]),
            fmt::format("R{}.U32+UR{}", Offset, *Where.Shard), First, Value);
  Out("@P{} BRA `({})", P[1], Again);
}

/// One lane takes all words, which needs no choosing.
void HookWriter::flushAlone(const Scratch &S) {
  HookWriter &Out = *this;
  const std::string Base = shardIn(S);
  const unsigned Whole = S.Singles[1];
  Out("ISETP.NE.U32.AND P{}, PT, R{}, RZ, PT", S.Predicates[0], S.Singles[0]);
  Out("@P{} EXIT", S.Predicates[0]);
  // Two pairs in turn, since an addition reads its amount late.
  for (unsigned Turn = 0; const Homes::Held &H : Where.Registers) {
    if (!H.IsPair)
      Out("MOV R{}, UR{}", Whole, H.Register);
    for (uint32_t Word = 0; Word < H.words(); ++Word, Turn ^= 1) {
      const unsigned Value = S.Pairs[Turn];
      if (H.IsPair) {
        Out("MOV R{}, UR{}", Value, H.Register);
        Out("MOV R{}, UR{}", Value + 1, H.Register + 1);
      } else {
        Out("PRMT R{}, R{}, {:#x}, RZ", Value, Whole, 0x4440 + Word);
        Out("MOV R{}, RZ", Value + 1);
      }
      Out("LOP3.LUT P{}, RZ, R{}, R{}, RZ, 0xfc, !PT", S.Predicates[Turn],
          Value, Value + 1);
      addToWord(fmt::format("P{}", S.Predicates[Turn]), Base,
                H.FirstWord + Word, Value);
    }
  }
  Out("EXIT");
}

void HookWriter::exitIfUsual(const Scratch &S) {
  HookWriter &Out = *this;
  const unsigned Differs = Where.Temporaries[0];
  std::string Before = "URZ";
  std::vector<unsigned> Zeros;
  for (const Homes::Held &H : Where.Registers) {
    for (unsigned Part = 0; H.Usual == 0 && Part <= H.IsPair; ++Part)
      Zeros.push_back(H.Register + Part);
    if (H.Usual != 0)
      // (a ^ b) | c
      Out("ULOP3.LUT UR{}, UR{}, {:#x}, {}, 0xbe, !UPT", Differs, H.Register,
          H.Usual, std::exchange(Before, fmt::format("UR{}", Differs)));
  }
  for (size_t Index = 0; Index < Zeros.size(); Index += 2)
    Out("ULOP3.LUT UR{}, UR{}, UR{}, {}, 0xfe, !UPT", Differs, Zeros[Index],
        Zeros[std::min(Index + 1, Zeros.size() - 1)],
        std::exchange(Before, fmt::format("UR{}", Differs)));
  Out("ISETP.NE.U32.AND P{}, PT, RZ, UR{}, PT", S.Predicates[0], Differs);
  Out("@P{} BRA `(.L_cf_unusual)", S.Predicates[0]);
  // Lanes that go on must not find the usual counts a second time.
  for (const Homes::Held &H : Where.Registers)
    if (H.Usual != 0)
      Out("UMOV UR{}, URZ", H.Register);
  Out("EXIT");
  label(".L_cf_unusual");
}

void HookWriter::flush(const Scratch &S) {
  HookWriter &Out = *this;
  const unsigned Lanes = Where.Temporaries[0];
  if (Where.MayBeUsual)
    exitIfUsual(S);
  if (Where.Alive) {
    Out("ISETP.NE.U32.AND P{}, PT, RZ, UR{}, PT", S.Predicates[0],
        *Where.Alive);
    Out("@P{} EXIT", S.Predicates[0]);
  }
  const unsigned Rank = S.Singles[0];
  Out("S2R R{}, SR_LTMASK", Rank);
  if (!Where.UsesMemory)
    locateShard();
  Out("VOTEU.ANY UR{}, UPT, PT", Lanes);
  Out("LOP3.LUT R{0}, R{0}, UR{1}, RZ, 0xc0, !PT", Rank, Lanes);
  Out("POPC R{0}, R{0}", Rank);
  countUniformly(Lanes);
  // Up to so many lanes would need more rounds than it is worth.
  constexpr unsigned FewLanes = 4;
  if (Where.Alive) {
    Out("MOV R{}, UR{}", S.Singles[1], Lanes);
    Out("ISETP.LE.U32.AND P{}, PT, R{}, {:#x}, PT", S.Predicates[0],
        S.Singles[1], FewLanes);
    Out("@P{} BRA `(.L_cf_alone)", S.Predicates[0]);
  }
  for (std::span Rest(Where.Registers); !Rest.empty();) {
    size_t Count = 1;
    while (Count < Rest.size() && Rest[Count].FirstWord + Rest[Count].words() <=
                                      Rest[0].FirstWord + abi::WarpSize)
      ++Count;
    flushSome(Rest.first(Count), S);
    Rest = Rest.subspan(Count);
  }
  // Lanes that go on must not find these counts a second time.
  for (const Homes::Held &H : Where.Registers)
    for (unsigned Part = 0; !Where.Alive && Part <= H.IsPair; ++Part)
      Out("UMOV UR{}, URZ", H.Register + Part);
  Out("EXIT");
  if (Where.Alive) {
    label(".L_cf_alone");
    flushAlone(S);
  }
}

void HookWriter::voteUniformly(const Condition &Of, unsigned Into,
                               unsigned Spare) {
  (*this)("VOTEU.ANY UR{}, UPT, {}", Into, termOf(Of, 0));
  for (size_t Index = 1; Index < Of.Predicates.size(); ++Index) {
    (*this)("VOTEU.ANY UR{}, UPT, {}", Spare, termOf(Of, Index));
    (*this)("ULOP3.LUT UR{0}, UR{0}, UR{1}, URZ, {2}, !UPT", Into, Spare,
            joinOf(Of));
  }
}

void HookWriter::countUniformly(unsigned Register) {
  (*this)("UPOPC UR{0}, UR{0}", Register);
}

void HookWriter::addUniformly(uint32_t Counter, unsigned Amount) {
  const Homes::Home &H = Where.Of[Counter];
  (*this)("UIMAD{0} UR{1}, UR{2}, {3:#x}, UR{1}", H.Byte ? "" : ".WIDE.U32",
          *H.Register, Amount, 1U << 8 * H.Byte.value_or(0));
}

void HookWriter::addOneUniformly(uint32_t Counter) {
  if (const Homes::Home &H = Where.Of[Counter]; H.Byte)
    (*this)("UIADD3 UR{0}, {1}UR{0}, {2:#x}, URZ", *H.Register,
            namesCarries() ? "UPT, UPT, " : "", 1U << 8 * *H.Byte);
  else
    addUniformly(Counter, *Where.One);
}

ScratchFinder::Need HookWriter::toAdd(ScratchFinder::Need More) const {
  return {More.Pairs + (Where.Shard ? 1 : 2), More.Singles,
          More.Predicates + 1};
}

static unsigned maskOf(const Scratch &S) {
  unsigned Mask = 0;
  for (const unsigned Number : S.Predicates)
    Mask |= 1U << Number;
  return Mask;
}

static int64_t placeOfSpill(const Scratch &S, size_t Index) {
  return -static_cast<int64_t>((S.FirstWord + Index + 1) * sizeof(uint32_t));
}

void HookWriter::spill(const Scratch &S) {
  for (size_t Index = 0; Index < S.Spilled.size(); ++Index)
    (*this)("STL [R1+{:#x}], R{}", placeOfSpill(S, Index), S.Spilled[Index]);
}

void HookWriter::savePredicates(const Scratch &S) {
  if (S.Saved)
    (*this)("P2R R{}, PR, RZ, {:#x}", *S.Saved, maskOf(S));
}

void HookWriter::restorePredicates(const Scratch &S) {
  if (S.Saved)
    (*this)("R2P PR, R{}, {:#x}", *S.Saved, maskOf(S));
}

void HookWriter::reload(const Scratch &S) {
  for (size_t Index = 0; Index < S.Spilled.size(); ++Index)
    (*this)("LDL R{}, [R1+{:#x}]", S.Spilled[Index], placeOfSpill(S, Index));
}

void HookWriter::open(const Scratch &S) {
  HookWriter &Out = *this;
  spill(S);
  savePredicates(S);
  if (Where.Shard)
    return;
  const unsigned Number = S.Pairs[0];
  Out("S2R R{}, SR_VIRTUALSMID", Number);
  Out("LDC.U8 R{}, c[0x0][{:#x}]", Number + 1,
      Parameter + offsetof(abi::LaunchArgs, ShardMask));
  Out("LDC.64 R{}, c[0x0][{:#x}]", S.Pairs[1],
      Parameter + offsetof(abi::LaunchArgs, Slot));
  Out("LOP3.LUT R{0}, R{0}, R{1}, RZ, 0xc0, !PT", Number, Number + 1);
  Out("IMAD.WIDE.U32 R{0}, R{1}, {2:#x}, R{0}", S.Pairs[1], Number,
      Where.ShardBytes);
}

void HookWriter::close(const Scratch &S) {
  restorePredicates(S);
  reload(S);
}

std::string HookWriter::shardIn(const Scratch &S) const {
  return Where.Shard ? fmt::format("RZ.U32+UR{}", *Where.Shard)
                     : fmt::format("R{}", S.Pairs[1]);
}

void HookWriter::vote(const Condition &Of, unsigned Into, unsigned Spare) {
  (*this)("VOTE.ANY R{}, PT, {}", Into, termOf(Of, 0));
  for (size_t Index = 1; Index < Of.Predicates.size(); ++Index) {
    (*this)("VOTE.ANY R{}, PT, {}", Spare, termOf(Of, Index));
    (*this)("LOP3.LUT R{0}, R{0}, R{1}, RZ, {2}, !PT", Into, Spare, joinOf(Of));
  }
}

void HookWriter::elect(const Scratch &S) {
  const unsigned Amount = S.Pairs[0];
  if (Architecture >= 90)
    return (*this)("ELECT P{}, URZ, PT", S.Predicates[0]);
  (*this)("S2R R{}, SR_LTMASK", Amount + 1);
  vote({}, Amount, Amount);
  (*this)("LOP3.LUT R{0}, R{0}, R{1}, RZ, 0xc0, !PT", Amount, Amount + 1);
  (*this)("ISETP.EQ.U32.AND P{}, PT, R{}, RZ, PT", S.Predicates[0], Amount);
}

void HookWriter::add(uint32_t Counter, const Scratch &S, bool UnlessZero) {
  const unsigned Adds = S.Predicates[0];
  if (UnlessZero)
    (*this)("ISETP.NE.U32.AND P{0}, PT, R{1}, RZ, P{0}", Adds, S.Pairs[0]);
  addToWord(fmt::format("P{}", Adds), shardIn(S), Where.Of[Counter].Word,
            S.Pairs[0]);
}

void HookWriter::addEach(const Hook &H, unsigned Amount, const Scratch &S) {
  open(S);
  addToWord(termOf(H.Of, 0), shardIn(S), Where.Of[*H.Lanes].Word, Amount);
  close(S);
}

void HookWriter::count(const Hook &H, const Scratch &S) {
  HookWriter &Out = *this;
  const unsigned Amount = S.Pairs[0];
  open(S);
  elect(S);
  if (H.Lanes) {
    vote(H.Of, Amount, Amount + 1);
    Out("POPC R{0}, R{0}", Amount);
  }
  Out("MOV R{}, RZ", Amount + 1);
  if (H.Lanes)
    add(*H.Lanes, S, /*UnlessZero=*/!H.Of.Predicates.empty());
  if (H.Issues) {
    Out("MOV R{}, 0x1", Amount);
    add(*H.Issues, S);
  }
  close(S);
}

void HookWriter::countSplit(const Hook &H, const sass::Instruction &Branch,
                            const Scratch &S) {
  HookWriter &Out = *this;
  const unsigned Going = S.Pairs[0];
  const unsigned Other = S.Singles[0];
  const unsigned Adds = S.Predicates[0];
  open(S);
  elect(S);
  vote(H.Of, Going, Going + 1);
  Out("ISETP.NE.U32.AND P{0}, PT, R{1}, RZ, P{0}", Adds, Going);
  for (const sass::Operand &O : Branch.Operands)
    if (Branch.is("BRX") && O.is(sass::Atom::Register)) {
      Out("MATCH.ANY R{}, R{}", Other, O.Atoms[0].Value);
      Out("LOP3.LUT R{0}, R{0}, R{1}, RZ, 0xc0, !PT", Going, Other);
    }
  vote({}, Other, Other);
  Out("ISETP.NE.U32.AND P{0}, PT, R{1}, R{2}, P{0}", Adds, Going, Other);
  Out("MOV R{}, 0x1", Going);
  Out("MOV R{}, RZ", Going + 1);
  add(*H.Issues, S);
  close(S);
}

} // namespace cf::rewrite
