// What a request costs, as rewrite/ptx/device/Costs.h finds it for PTX. All
// active lanes run the hook, and a mask says which of them take part.

#include "abi/Hardware.h"
#include "isa/sass/analysis/Work.h"
#include "rewrite/counting/Counting.h"

#include <bit>

namespace cf::rewrite {
namespace {

using abi::BankBytes;
using abi::RowBytes;
using abi::SectorBytes;
using ptx::MemorySpace;

/// A row's units serve at most four groups of lanes, one after another.
constexpr unsigned GroupBits = 2;

class RequestWriter {
public:
  RequestWriter(HookWriter &Out, const Hook &H, const Scratch &S)
      : Out(Out), H(H), A(H.Access), S(S), X(S.Pairs[0]), Y(X + 1),
        Lanes(S.Singles[0]), Own(S.Singles[1]), UpToOwn(S.Singles[2]),
        M(S.Singles[3]), N(S.Singles[4]), P(S.Predicates[0]),
        Q(S.Predicates[1]) {}

  void write(const sass::Instruction &I) {
    Out.open(S);
    Out("S2R R{}, SR_EQMASK", Own);
    Out("S2R R{}, SR_LEMASK", UpToOwn);
    Out.vote(H.Of, Lanes, M);
    if (A.IsGeneric) {
      Out.findAddress(I, A.Address, /*IsWide=*/true, X, Q);
      keepLanesOfSpace();
    }
    if (H.Issues)
      countRequest();
    if (A.Bytes != 0) {
      Out.findAddress(I, A.Address,
                      A.IsGeneric || A.Space == MemorySpace::Global, X, Q);
      if (A.Space == MemorySpace::Shared)
        findWavefronts();
      else
        findTransactions();
      Out.elect(S);
      Out("MOV R{}, RZ", Y);
      for (const auto [Counter, Amount] :
           {std::pair(A.Costs, M), std::pair(A.Costs + 1, N)}) {
        Out("MOV R{}, R{}", X, Amount);
        Out.add(Counter, S, /*UnlessZero=*/true);
      }
    }
    Out.close(S);
  }

private:
  void keepLanesOfSpace() {
    for (const MemorySpace Space : {MemorySpace::Shared, MemorySpace::Local})
      if (A.Space == Space || A.Space == MemorySpace::Global) {
        Out("{} P{}, RZ, [R{}]", sass::spaceTestFor(Space, Out.architecture()),
            Q, X);
        Out("VOTE.ANY R{}, PT, {}P{}", M, A.Space == Space ? "" : "!", Q);
        Out("LOP3.LUT R{0}, R{0}, R{1}, RZ, 0xc0, !PT", Lanes, M);
      }
  }

  void countRequest() {
    Out.elect(S);
    Out("POPC R{}, R{}", X, Lanes);
    Out("MOV R{}, RZ", Y);
    Out.add(*H.Lanes, S, /*UnlessZero=*/true);
    Out("MOV R{}, 0x1", X);
    Out.add(*H.Issues, S);
  }

  /// Sets Q in the first of the Lanes among those in M, which have its key.
  void markFirsts() {
    Out("LOP3.LUT R{0}, R{0}, R{1}, R{2}, 0x80, !PT", M, Lanes, UpToOwn);
    Out("ISETP.EQ.U32.AND P{}, PT, R{}, R{}, PT", Q, M, Own);
  }

  void countMarked(unsigned Into) {
    Out("VOTE.ANY R{}, PT, P{}", Into, Q);
    Out("POPC R{0}, R{0}", Into);
  }

  /// A transaction for each key, into M, and their excess into N.
  void findTransactions() {
    if (A.Space == MemorySpace::Local) {
      // The same word of each of eight lanes makes up a sector.
      Out("S2R R{}, SR_LANEID", N);
      Out("SHF.R.U32.HI R{0}, RZ, 0x3, R{0}", N);
      Out("LOP3.LUT R{0}, R{0}, 0xfffffffc, R{1}, 0xea, !PT", X, N);
    } else if (A.Space == MemorySpace::Global) {
      Out("LOP3.LUT R{0}, R{0}, {1:#x}, RZ, 0xc0, !PT", X, -SectorBytes);
    }
    Out("MATCH.ANY R{}, R{}", M, X);
    if (A.Space == MemorySpace::Global) {
      Out("MATCH.ANY R{}, R{}", N, Y);
      Out("LOP3.LUT R{0}, R{0}, R{1}, RZ, 0xc0, !PT", M, N);
    }
    markFirsts();
    countMarked(M);
    if (A.Space == MemorySpace::Const) {
      Out("MOV R{}, 0x1", N);
    } else {
      Out("POPC R{}, R{}", N, Lanes);
      Out("LEA R{0}, R{0}, {1:#x}, {2:#x}", N, SectorBytes - 1,
          std::countr_zero(A.Space == MemorySpace::Local ? BankBytes
                                                         : A.Bytes));
      Out("SHF.R.U32.HI R{0}, RZ, 0x5, R{0}", N);
    }
    Out("ISETP.GT.U32.AND P{}, PT, R{}, R{}, PT", Q, M, N);
    Out.sum(N, fmt::format("R{}", M), fmt::format("-R{}", N));
    Out("SEL R{0}, R{0}, RZ, P{1}", N, Q);
  }

  /// Sets a predicate unless each lane has the address of its neighbour at that
  /// distance. N has the lane's number.
  void testPairs(unsigned Distance, unsigned Into) {
    Out("SHFL.BFLY PT, R{}, R{}, {:#x}, 0x1f", Y, X, Distance);
    Out("LOP3.LUT R{}, R{}, {:#x}, RZ, 0x3c, !PT", M, N, Distance);
    Out("SHF.R.U32.HI R{0}, RZ, R{0}, R{1}", M, Lanes);
    Out("LOP3.LUT P{}, RZ, R{}, 0x1, RZ, 0xc0, !PT", Into, M);
    Out("ISETP.NE.U32.AND P{0}, PT, R{1}, R{2}, P{0}", Into, Y, X);
    Out("VOTE.ANY R{}, PT, P{}", M, Into);
    Out("LOP3.LUT P{}, RZ, R{}, R{}, RZ, 0xc0, !PT", Into, M, Lanes);
  }

  /// A group of lanes takes as many wavefronts as its fullest bank has
  /// different words. So there is one for each different pair of a group and a
  /// word's rank in its bank. Into M, and those past a group's first into N.
  void findWavefronts() {
    const unsigned UnitBits = std::countr_zero(std::max(A.Bytes, BankBytes));
    const uint32_t Units = RowBytes >> UnitBits;
    if (A.RowLanes % 32 != 0)
      Out("LOP3.LUT R{0}, R{0}, {1:#x}, RZ, 0xc0, !PT", Lanes,
          (1U << A.RowLanes) - 1);
    Out("S2R R{}, SR_LANEID", N);
    if (A.MayPair && A.Bytes > BankBytes) {
      testPairs(1, P);
      testPairs(2, Q);
      Out("SHF.R.U32.HI R{}, RZ, 0x1, R{}", M, N);
      Out("SEL R{}, R{}, R{}, P{}", Y, N, M, P);
      Out("SEL R{}, R{}, R{}, P{}", N, Y, M, Q);
    }
    Out("SHF.R.U32.HI R{0}, RZ, {1:#x}, R{0}", N, std::countr_zero(Units));
    Out("SHF.R.U32.HI R{0}, RZ, {1:#x}, R{0}", X, UnitBits);
    Out("LEA R{0}, R{0}, R{1}, {2:#x}", X, N, GroupBits);
    if (!A.IsAtomic) {
      Out("MATCH.ANY R{}, R{}", M, X);
      markFirsts();
      Out("VOTE.ANY R{}, PT, P{}", Lanes, Q);
    }
    Out("LOP3.LUT R{0}, R{0}, {1:#x}, RZ, 0xc0, !PT", X,
        (Units << GroupBits) - 1);
    Out("MATCH.ANY R{}, R{}", M, X);
    Out("LOP3.LUT R{0}, R{0}, R{1}, R{2}, 0x80, !PT", M, Lanes, UpToOwn);
    Out("POPC R{}, R{}", Y, M);
    Out("LEA R{}, R{}, R{}, {:#x}", X, Y, N, GroupBits);
    Out("MATCH.ANY R{}, R{}", M, X);
    markFirsts();
    countMarked(M);
    Out("ISETP.GT.U32.AND P{0}, PT, R{1}, 0x1, P{0}", Q, Y);
    countMarked(N);
  }

  HookWriter &Out;
  const Hook &H;
  const Request &A;
  const Scratch &S;
  /// Registers: a pair, the lanes that take part, two masks and two for all
  /// else.
  const unsigned X, Y, Lanes, Own, UpToOwn, M, N;
  /// Predicates.
  const unsigned P, Q;
};

} // namespace

void HookWriter::findAddress(const sass::Instruction &I, size_t Operand,
                             bool IsWide, unsigned Into, unsigned Carry) {
  const sass::Operand &O = I.Operands[Operand];
  const std::string Pattern = O.Pattern.substr(O.Pattern.rfind('['));
  const bool HasUniform = Pattern.find("UR") != std::string::npos;
  if (O.Named || O.Atoms.size() < (HasUniform ? 3U : 2U) ||
      !Pattern.starts_with("[R") || !Pattern.ends_with("+#]"))
    throw Refusal("the address of its " + I.Opcode + " is not understood");
  const std::span Atoms = std::span(O.Atoms).last(HasUniform ? 3 : 2);
  const auto Name = [](const sass::Atom &Register, int Half) {
    return sass::registerName(Register.Is, Register.isConstantRegister()
                                               ? Register.Value
                                               : Register.Value + Half);
  };
  const int64_t Offset = Atoms.back().Value;
  const std::string Added = fmt::format("{:#x}", Offset);
  const std::string Low = fmt::format("R{}", Into);
  const bool AddsUniform = HasUniform && !Atoms[1].isConstantRegister();
  if (IsWide) {
    sumPairs(Into,
             {Name(Atoms[0], 0),
              Pattern.starts_with("[R.U32") ? "RZ" : Name(Atoms[0], 1)},
             {Added, Offset < 0 ? "-0x1" : "0x0"}, Carry);
    if (AddsUniform)
      sumPairs(Into, {Low, fmt::format("R{}", Into + 1)},
               {Name(Atoms[1], 0), Name(Atoms[1], 1)}, Carry);
    return;
  }
  const unsigned Shift = Pattern.starts_with("[R.X16")  ? 4
                         : Pattern.starts_with("[R.X8") ? 3
                         : Pattern.starts_with("[R.X4") ? 2
                                                        : 0;
  (*this)("LEA R{}, {}, {}, {:#x}", Into, Name(Atoms[0], 0), Added, Shift);
  if (AddsUniform)
    sum(Into, Low, Name(Atoms[1], 0));
}

void measure(HookWriter &Out, const Hook &H, const sass::Instruction &I,
             const Scratch &S) {
  RequestWriter(Out, H, S).write(I);
}

} // namespace cf::rewrite
