// What a trial of the plain kernels does to their twins.

#include "driver/run/TwinTuning.h"

#include <gtest/gtest.h>

namespace cf::driver {
namespace {

std::string entry(const std::string &Name, const std::string &Bound = "",
                  const std::string &Code = "") {
  return ".visible .entry " + Name + "(\n)" + Bound + "\n{\n" + Code +
         "// -- End function\n}\n";
}

TEST(TwinTuning, CapsKeepTheWarpsOfAnSm) {
  // 65,536 registers hold 64 warps of 32, 48 of 40, 20 of 96 and 16 of 128.
  for (auto [Used, Cap] : {std::pair(9U, "32"),
                           {32, "32"},
                           {33, "40"},
                           {81, "96"},
                           {97, "128"},
                           {169, "255"}})
    for (const char *Twin : {"__cf_count_u_k_1", "__cf_trace_u_k_1"})
      EXPECT_EQ(tuneTwins(entry("k_1") + entry(Twin), {{"k_1", {Used}}}),
                entry("k_1") + entry(Twin, std::string("\n.maxnreg ") + Cap));
}

TEST(TwinTuning, RelocatableTwinsAreCappedUnlessTheyCall) {
  const std::string Prints =
      "\tcall.uni (retval0), vprintf, (param0, param1);\n";
  const std::string Calls = entry("__cf_count_u_k", "", "\tcall.uni f, ();\n");
  EXPECT_EQ(tuneTwins(Calls + entry("__cf_count_u_k", "", Prints),
                      {{"k", {20, false, true}}}),
            Calls + entry("__cf_count_u_k", "\n.maxnreg 32", Prints));
}

TEST(TwinTuning, ATwinWhoseCountersWouldSpillGetsARoomyCopy) {
  const auto Twin = [](const std::string &Kind, const std::string &Bound) {
    const std::string Name = "__cf_" + Kind + "_u_k";
    return ".visible .entry " + Name + "(\n.param .b32 " + Name +
           "_param_0\n)" + Bound +
           "\n{\n// cf.registers 5\n// cf.registers 9\n" +
           "ld.param.b32 %r, [" + Name + "_param_0];\n" +
           "call.uni __cf_count_u_k_p, ();\n// -- End function\n}\n";
  };
  // 25 + 9 registers are nearly within 32, and 30 + 9 need the next step.
  EXPECT_EQ(tuneTwins(Twin("count", ""), {{"k", {25}}}),
            Twin("count", "\n.maxnreg 32"));
  for (const std::string Kind : {"count", "trace"})
    EXPECT_EQ(tuneTwins(Twin(Kind, ""), {{"k", {30}}}),
              Twin(Kind, "\n.maxnreg 32") +
                  Twin("roomy" + Kind, "\n.maxnreg 40"));
}

TEST(TwinTuning, TheProgramsOwnBoundIsOnlyLowered) {
  for (auto [Own, Tuned] :
       {std::pair("\n.maxnreg 50", "\n.maxnreg 32"),
        {"\n.maxnreg 28", "\n.maxnreg 28"},
        {"\n.minnctapersm 2", "\n.minnctapersm 2\n.maxnreg 32"}})
    EXPECT_EQ(tuneTwins(entry("__cf_trace_u_k", Own) + entry("__cf_collect_u"),
                        {{"k", {20}}}),
              entry("__cf_trace_u_k", Tuned) + entry("__cf_collect_u"));
}

TEST(TwinTuning, WarpgroupsThatShareOutRegistersKeepTheirBounds) {
  const std::string Ptx = entry("__cf_count_u_k", "\n.maxntid 384",
                                "\tsetmaxnreg.dec.sync.aligned.u32 24;\n");
  EXPECT_EQ(tuneTwins(Ptx, {{"k", {168}}}), Ptx);
}

TEST(TwinTuning, LoopsAreSpeltAsTheirKernelIsTreated) {
  const std::string Folded = "\t@!%p1 bra \t$L__BB0_1;\n$L__BB0_2:\n";
  const std::string Written =
      "\t@%p1 bra \t$L__BB0_2;\n\tbra.uni \t$L__BB0_1;\n$L__BB0_2:\n";
  EXPECT_EQ(tuneTwins(entry("__cf_count_u_a", "", Folded) +
                          entry("__cf_count_u_b", "", Folded),
                      {{"a", {0, true}}, {"b", {0, false}}}),
            entry("__cf_count_u_a", "", Written) +
                entry("__cf_count_u_b", "", Folded));
}

} // namespace
} // namespace cf::driver
