// What __cf_start does for a twin in PTX (abi/Abi.h), less the time. It stands
// before the kernel's first line, where no register holds anything.

#include "abi/Abi.h"
#include "rewrite/counting/Counting.h"

namespace cf::rewrite {

void HookWriter::publishEarlier() {
  using abi::LaunchArgs;
  HookWriter &Out = *this;
  const uint32_t Shape = shapeConstantOf(Architecture);
  const auto LoadUniformly = [&](std::string_view Width, unsigned Into,
                                 size_t Offset) {
    Out("{}{} UR{}, c[0x0][{:#x}]", uniformLoad(), Width, Into,
        Parameter + Offset);
  };
  const auto LoadShape = [&](unsigned Into, unsigned Word) {
    Out("LDC R{}, c[0x0][{:#x}]", Into, Shape + (Word * sizeof(uint32_t)));
  };
  LoadUniformly(".U16", 4, offsetof(LaunchArgs, EarlierPairs));
  Out("ISETP.EQ.U32.AND P0, PT, RZ, UR4, PT");
  Out("@P0 BRA `(.L_cf_started)");
  Out("S2R R2, SR_CTAID.X");
  LoadUniformly("", 5, offsetof(LaunchArgs, EarlyCtas));
  Out("ISETP.GE.U32.AND P0, PT, R2, UR5, PT");
  Out("@P0 BRA `(.L_cf_started)");

  // The first CTA copies, and the early ones on SM 0.
  Out("S2R R4, SR_CTAID.Y");
  Out("S2R R5, SR_CTAID.Z");
  Out("S2R R0, SR_VIRTUALSMID");
  LoadShape(6, 3);
  LoadShape(7, 4);
  Out("MOV R3, RZ");
  Out("IMAD R4, R5, R7, R4");
  Out("IMAD.WIDE.U32 R2, R4, R6, R2");
  Out("LOP3.LUT P0, RZ, R0, R3, RZ, 0xfc, !PT");
  Out("LOP3.LUT P1, RZ, R2, R3, RZ, 0xfc, !PT");
  Out("ISETP.GE.U32.OR P0, PT, R2, UR5, P0");
  Out("@P0 BRA P1, `(.L_cf_meet)");

  // R0 becomes the thread's number in its CTA, and R4 the CTA's size.
  Out("S2R R0, SR_TID.Z");
  Out("S2R R2, SR_TID.Y");
  Out("S2R R3, SR_TID.X");
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    LoadShape(4 + Axis, Axis);
  LoadUniformly(".U8", 5, offsetof(LaunchArgs, EarlierPairBits));
  LoadUniformly(".64", 6, offsetof(LaunchArgs, EarlierSlot));
  LoadUniformly(".64", 8, offsetof(LaunchArgs, Result));
  Out("IMAD R0, R0, R5, R2");
  Out("IMAD R0, R0, R4, R3");
  Out("IMAD R4, R4, R5, RZ");
  Out("IMAD R4, R4, R6, RZ");
  Out("MOV R5, RZ");
  Out("MOV R6, UR5");

  // Each thread copies a pair of words at a time. The one behind the last
  // shard's is the header.
  label(".L_cf_copy");
  Out("SHF.R.U32.HI R2, RZ, R6, R0");
  Out("SHF.L.U32 R3, R2, R6, RZ");
  sum(3, "R0", "-R3");
  Out("LEA R3, R3, {:#x}, 0x4", abi::SlotHeaderWords * sizeof(uint64_t));
  Out("IMAD R2, R2, {:#x}, R3", abi::SpreadShardWords * sizeof(uint64_t));
  Out("LEA R3, R0, {:#x}, 0x4", abi::RelayHeaderWords * sizeof(uint64_t));
  Out("ISETP.LT.U32.AND P0, PT, R0, UR4, PT");
  Out("ISETP.GT.U32.AND P1, PT, R0, UR4, PT");
  Out("SEL R2, R2, RZ, P0");
  Out("SEL R3, R3, RZ, P0");
  Out("LDG.E.128.STRONG.GPU R8, [R2.U32+UR6]");
  Out("@!P1 STG.E.128.STRONG.SYS [R3.U32+UR8], R8");
  sum(0, "R0", "R4");
  sum(5, "R5", "R4");
  Out("ISETP.GT.U32.AND P0, PT, R5, UR4, PT");
  Out("@!P0 BRA `(.L_cf_copy)");
  // A CTA can move to another SM between its warps' tests, so the barrier must
  // not depend on those.
  label(".L_cf_meet");
  Out("BAR.SYNC.DEFER_BLOCKING 0x0");
  label(".L_cf_started");
  Out("NOP");
}

} // namespace cf::rewrite
