// All active lanes take each branch together. So they rejoin as in the kernel,
// and no part of a warp spins while another owes the ring a record.

#include "rewrite/counting/TraceHooks.h"

#include "abi/Abi.h"
#include "abi/Ring.h"
#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Work.h"

#include <fmt/format.h>
#include <tuple>
#include <utility>

namespace cf::rewrite {
namespace {

using abi::LaunchArgs;
using abi::RingControl;

/// Its registers are few enough for a warp that setmaxnreg leaves 24. Ranges
/// are pairs.
///
///   R0      the record's lanes             R16  the stride
///   R4-5    the ring, then its buffer      R17  the length, then the head's
///   top R6-7    the place; R7 then a word's    R21  a generic record's space
///   R8-11   for a moment                   R22  the lane's space
///   R12-13  the lane's address             R23  the lanes that are to come
///   R14-15  the first lane's
///
/// P1 says that the lane lists its address, P2 that the record has a list, and
/// P3 that the lane acts for the warp.
class TraceHookWriter {
public:
  TraceHookWriter(uint32_t Architecture, bool HasAddresses, bool IsGeneric)
      : Architecture(Architecture), HasAddresses(HasAddresses),
        IsGeneric(IsGeneric) {}

  HookBody write() {
    input(0, probe::abi::Guard);
    argument("", 8, offsetof(LaunchArgs, TraceTag));
    out("ISETP.NE.U32.AND P0, PT, R0, RZ, PT");
    out("ISETP.NE.U32.AND P0, PT, R8, RZ, P0");
    out("VOTE.ANY R0, PT, P0");
    out("ISETP.EQ.U32.AND P0, PT, R0, RZ, PT");
    out("@P0 BRA `(.L_sent)");
    if (HasAddresses) {
      findSpace();
      findStride();
    } else {
      out("MOV R17, {:#x}", abi::RingRequestWords);
    }
    claim();
    awaitRoom();
    if (HasAddresses) {
      out("MOV R8, R12");
      out("MOV R9, R13");
      findRank(10, 0);
      sum(10, "R10", fmt::format("{:#x}", abi::RingRequestWords - 1));
      put("P1", 10);
    }
    findHead();
    putHeader();
    if (IsGeneric) {
      out("ISETP.NE.U32.AND P0, PT, R23, RZ, PT");
      out("@P0 BRA `(.L_space)");
    }
    Label = ".L_sent";
    out("NOP");
    survey(Made);
    Made.Branches = false;
    return std::move(Made);
  }

private:
  template <typename... Ts>
  void out(fmt::format_string<Ts...> Format, Ts &&...Values) {
    sass::Line &L = Made.Lines.emplace_back();
    L.Text = sass::parseInstruction(
        fmt::format(Format, std::forward<Ts>(Values)...));
    if (Label)
      L.Labels.emplace_back(std::exchange(Label, nullptr));
  }

  void input(unsigned Into, unsigned Word) {
    out("LDS R{}, [{:#x}]", Into,
        probe::abi::FirstMarker + (Word * probe::abi::MarkerStep));
  }
  void argument(std::string_view Width, unsigned Into, size_t Offset) {
    out("LDC{} R{}, c[0x0][{:#x}]", Width, Into,
        HookBody::ArgumentsConstant + Offset);
  }
  /// The CTA's three sizes, and then the grid's.
  void shape(unsigned Into, unsigned Word) {
    out("LDC R{}, c[0x0][{:#x}]", Into,
        shapeConstantOf(Architecture) + (Word * sizeof(uint32_t)));
  }
  void sum(unsigned Into, std::string_view A, std::string_view B) {
    out("IADD3 R{}, {}{}, {}, RZ", Into, Architecture >= 100 ? "PT, PT, " : "",
        A, B);
  }
  /// Into R9. R8 keeps the other lanes.
  void findLowest(unsigned Lanes) {
    sum(9, fmt::format("R{}", Lanes), "-0x1");
    out("LOP3.LUT R10, R{}, R9, RZ, 0xc, !PT", Lanes);
    out("LOP3.LUT R8, R{}, R9, RZ, 0xc0, !PT", Lanes);
    out("POPC R9, R10");
  }
  /// The lane's, among those. It overwrites R11.
  void findRank(unsigned Into, unsigned Lanes) {
    out("S2R R11, SR_LTMASK");
    out("LOP3.LUT R11, R11, R{}, RZ, 0xc0, !PT", Lanes);
    out("POPC R{}, R11", Into);
  }
  void loadBuffer(unsigned Into) {
    out("LDG.E.64{} R{}, [R4+{:#x}]", Architecture < 80 ? ".SYS" : "", Into,
        offsetof(RingControl, Buffer));
  }
  void branchIfAny(bool Holds, const char *Target) {
    out("VOTE.ANY R10, PT, P0");
    out("ISETP.{}.U32.AND P0, PT, R10, RZ, PT", Holds ? "NE" : "EQ");
    out("@P0 BRA `({})", Target);
  }

  void findSpace() {
    input(12, probe::abi::Address);
    input(13, probe::abi::Address + 1);
    if (IsGeneric) {
      using enum ptx::MemorySpace;
      out("{} P1, RZ, [R12]", sass::spaceTestFor(Shared, Architecture));
      out("{} P2, RZ, [R12]", sass::spaceTestFor(Local, Architecture));
      out("SEL R22, RZ, 0x1, !P1");
      out("SEL R22, R22, 0x2, !P2");
    } else {
      input(8, probe::abi::SiteSpace);
    }
    // Higher bits have the window, or the CTA's rank in its cluster.
    out("ISETP.EQ.U32.AND P0, PT, R{}, RZ, PT", IsGeneric ? 22 : 8);
    out("@!P0 LOP3.LUT R12, R12, 0xffffff, RZ, 0xc0, !PT");
    out("SEL R13, R13, RZ, P0");
    if (!IsGeneric)
      return;
    out("MOV R23, R0");
    Label = ".L_space";
    findLowest(23);
    out("SHFL.IDX PT, R21, R22, R9, 0x1f");
    out("ISETP.EQ.U32.AND P0, PT, R21, R22, PT");
    out("VOTE.ANY R0, PT, P0");
    out("LOP3.LUT R0, R0, R23, RZ, 0xc0, !PT");
    out("LOP3.LUT R23, R23, R0, RZ, 0x3c, !PT");
  }

  void findStride() {
    findLowest(0);
    out("SHFL.IDX PT, R14, R12, R9, 0x1f");
    out("SHFL.IDX PT, R15, R13, R9, 0x1f");
    out("ISETP.NE.U32.AND P0, PT, R8, RZ, PT");
    out("SEL R8, R8, R0, P0");
    findLowest(8);
    out("SHFL.IDX PT, R16, R12, R9, 0x1f");
    sum(16, "R16", "-R14");
    out("SHF.L.U32 R16, R16, 0x1, RZ");
    out("SHF.R.S32.HI R16, RZ, 0x1, R16");

    findRank(10, 0);
    out("S2R R11, SR_EQMASK");
    out("IMAD.WIDE R8, R16, R10, R14");
    out("ISETP.NE.U32.AND P0, PT, R8, R12, PT");
    out("ISETP.NE.U32.OR P0, PT, R9, R13, P0");
    out("VOTE.ANY R8, PT, P0");
    out("LOP3.LUT P2, RZ, R8, R0, RZ, 0xc0, !PT");
    out("LOP3.LUT R11, R11, R0, RZ, 0xc0, !PT");
    out("ISETP.NE.U32.AND P1, PT, R11, RZ, P2");
    out("ISETP.NE.U32.AND P1, PT, R10, RZ, P1");
    out("POPC R17, R0");
    sum(17, "R17", fmt::format("{:#x}", abi::RingRequestWords - 1));
    out("SEL R17, R17, {:#x}, P2", abi::RingRequestWords);
  }

  void claim() {
    argument(".64", 4, offsetof(LaunchArgs, Ring));
    out("S2R R11, SR_LANEID");
    out("VOTE.ANY R8, PT, PT");
    out("FLO.U32 R10, R8");
    out("ISETP.EQ.U32.AND P3, PT, R10, R11, PT");
    out("MOV R6, R17");
    out("MOV R7, RZ");
    static_assert(offsetof(RingControl, Head) == 0);
    out("@P3 ATOMG.E.ADD.64.STRONG.GPU PT, R6, [R4], R6");
    out("SHFL.IDX PT, R6, R6, R10, 0x1f");
    out("SHFL.IDX PT, R7, R7, R10, 0x1f");
  }

  /// One warp looks at the host's limit in each period.
  void awaitRoom() {
    constexpr int Period = 4096;
    constexpr size_t Limit = offsetof(RingControl, Limit);
    constexpr size_t Look = offsetof(RingControl, LastLook);
    Label = ".L_wait";
    out("LDG.E.64.STRONG.GPU R8, [R4+{:#x}]", Limit);
    out("IMAD.WIDE.U32 R10, R17, 0x1, R6");
    out("ISETP.GT.U32.AND P0, PT, R10, R8, PT");
    out("ISETP.GT.U32.AND.EX P0, PT, R11, R9, PT, P0");
    branchIfAny(false, ".L_room");
    out("CS2R.32 R8, SR_GLOBALTIMERLO");
    out("LDG.E.STRONG.GPU R9, [R4+{:#x}]", Look);
    out("LOP3.LUT R8, R8, {:#x}, RZ, 0xc0, !PT",
        static_cast<uint32_t>(-Period));
    out("ISETP.NE.U32.AND P0, PT, R8, R9, PT");
    branchIfAny(false, ".L_pause");
    out("@P3 ATOMG.E.EXCH.STRONG.GPU PT, R9, [R4+{:#x}], R8", Look);
    out("ISETP.NE.U32.AND P0, PT, R8, R9, P3");
    branchIfAny(false, ".L_pause");
    out("MOV R8, {:#x}", offsetof(abi::RingBuffer, Limit));
    loadBuffer(10);
    out("IMAD.WIDE.U32 R10, R8, 0x1, R10");
    out("LDG.E.64.STRONG.SYS R8, [R10]");
    out("@P3 {}.E.MAX.64.STRONG.GPU [R4+{:#x}], R8",
        Architecture >= 90 ? "REDG" : "RED", Limit);
    // NANOSLEEP would yield.
    Label = ".L_pause";
    out("CS2R.32 R8, SR_CLOCKLO");
    Label = ".L_spin";
    out("CS2R.32 R9, SR_CLOCKLO");
    sum(9, "R9", "-R8");
    out("ISETP.LT.U32.AND P0, PT, R9, {:#x}, PT", Period);
    branchIfAny(true, ".L_spin");
    out("BRA `(.L_wait)");
    Label = ".L_room";
    static_assert(abi::RingStopped == ~uint64_t{0});
    out("ISETP.EQ.U32.AND P0, PT, R9, -0x1, PT");
    branchIfAny(true, ".L_sent");
    loadBuffer(4);
  }

  /// The pair R8, at so many words into the record.
  void put(std::string_view Guard, unsigned Offset) {
    sum(10, "R6", fmt::format("R{}", Offset));
    out("LOP3.LUT R11, R10, {:#x}, RZ, 0xc0, !PT", abi::RingWords - 1);
    out("SHF.L.U32 R10, R10, {:#x}, RZ", 31 - abi::RingBits);
    // (a & b) | (~b & ~c)
    out("LOP3.LUT R9, R9, 0x7fffffff, R10, 0xd1, !PT");
    out("IMAD.WIDE.U32 R10, R11, 0x8, R4");
    out("@{} STG.E.64.STRONG.SYS [R10], R8", Guard);
  }

  void findHead() {
    out("S2R R17, SR_TID.Z");
    out("S2R R8, SR_TID.Y");
    out("S2R R9, SR_TID.X");
    shape(10, 1);
    shape(11, 0);
    out("IMAD R17, R17, R10, R8");
    out("IMAD R17, R17, R11, R9");
    out("SHF.R.U32.HI R17, RZ, 0x5, R17");
    argument("", 8, offsetof(LaunchArgs, TraceTag));
    out("SHF.L.U32 R17, R17, {:#x}, RZ", abi::RingWarpShift - 32);
    out("LEA R17, R8, R17, {:#x}", abi::RingTagShift - 32);
    if (HasAddresses) {
      static_assert(abi::RingKindShift == 32 &&
                    static_cast<int>(abi::RingRecord::Listed) == 1);
      if (!IsGeneric)
        input(9, probe::abi::SiteSpace);
      out("LEA R17, R{}, R17, {:#x}", IsGeneric ? 21 : 9,
          abi::RingSpaceShift - 32);
      out("@P2 LOP3.LUT R17, R17, 0x1, RZ, 0xfc, !PT");
    }
  }

  /// Into the pair R8.
  void findCta() {
    out("S2R R8, SR_CTAID.Z");
    out("S2R R11, SR_CTAID.Y");
    shape(10, 4);
    out("IMAD R10, R8, R10, R11");
    out("S2R R8, SR_CTAID.X");
    shape(11, 3);
    out("MOV R9, RZ");
    out("IMAD.WIDE.U32 R8, R10, R11, R8");
  }

  /// With four lanes or more, it crosses the bus in one write.
  void putHeader() {
    out("VOTE.ANY R10, PT, PT");
    findRank(7, 10);
    Label = ".L_put";
    findCta();
    input(10, probe::abi::SiteLine);
    const std::tuple<unsigned, const char *, const char *> Words[] = {
        {0, "R10", "R17"},
        {1, "R0", HasAddresses ? "R16" : "RZ"},
        {3, HasAddresses ? "R14" : "RZ", HasAddresses ? "R15" : "RZ"}};
    for (const auto &[Word, Low, High] : Words) {
      out("ISETP.NE.U32.AND P0, PT, R7, {:#x}, PT", Word);
      out("SEL R8, R8, {}, P0", Low);
      out("SEL R9, R9, {}, P0", High);
    }
    out("ISETP.LT.U32.AND P0, PT, R7, {:#x}, PT", abi::RingRequestWords);
    put("P0", 7);
    out("VOTE.ANY R8, PT, PT");
    out("POPC R8, R8");
    sum(7, "R7", "R8");
    out("ISETP.LT.U32.AND P0, PT, R7, {:#x}, PT", abi::RingRequestWords);
    branchIfAny(true, ".L_put");
  }

  const uint32_t Architecture;
  const bool HasAddresses;
  const bool IsGeneric;
  HookBody Made;
  /// For the next line.
  const char *Label = nullptr;
};

} // namespace

TraceHooks::TraceHooks(uint32_t Architecture)
    : Mark(TraceHookWriter(Architecture, false, false).write()),
      Request(TraceHookWriter(Architecture, true, false).write()),
      GenericRequest(TraceHookWriter(Architecture, true, true).write()) {}

} // namespace cf::rewrite
