#include "report/hardware/Microbenchmarks.h"

#include "report/hardware/Gpu.h"
#include "support/Errors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

namespace cf::report {
namespace {

constexpr uint64_t StepsOfRound = 64;
constexpr uint64_t LineBytes = 128;
constexpr const char *Preamble =
    ".version 7.0\n.target sm_75\n.address_size 64\n";

/// An operation that takes its own last result. The registers n, x, d, h and p
/// hold that, and those that end in 1 or 0 a value that ptxas cannot see.
struct Chain {
  const char *Name;
  const char *Step;
};

constexpr Chain Operations[] = {
    {"iALU", "mad.lo.s32 n, n, n, n0;"},
    // Two registers of one bank would halve the rate.
    {"fALU", "mul.rn.f32 x, x, 0f3F7FFFFF;"},
    {"hALU", "fma.rn.f16x2 n, n, n, n0;"},
    {"dALU", "fma.rn.f64 d, d, d1, d;"},
    {"SFU", "rsqrt.approx.ftz.f32 x, x;"},
    {"dSFU", "rsqrt.approx.ftz.f64 d, d;"},
    {"hTCU", "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {n, h}, "
             "{n0, n0}, {n0}, {n, h};"},
    {"iTCU", "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {n, h}, {n0}, "
             "{n0}, {n, h};"},
    // A loop is what ptxas must jump over.
    {"BRA", "{ .reg .pred skips; setp.ne.u64 skips, left, 0; @skips bra over; "
            "spin: ld.volatile.global.u64 p, [p]; setp.eq.u64 skips, p, 0; "
            "@skips bra spin; over: mul.rn.f32 x, x, 0f3F7FFFFF; }"},
    {"shared_mem_access", "ld.volatile.shared.u32 h, [h];"},
    {"const_mem_access", "ld.const.u32 c, [c];"},
    {"local_mem_access", "ld.local.u32 l, [l];"},
    {"div", "div.s32 n, n1, n;"},
    {"rem", "rem.s32 n, n, many;"},
    {"fdiv", "div.rn.f32 x, x1, x;"},
    {"frcp", "rcp.rn.f32 x, x;"},
    {"fsqrt", "sqrt.rn.f32 x, x;"},
    {"ddiv", "div.rn.f64 d, d1, d;"},
    {"drcp", "rcp.rn.f64 d, d;"},
    {"dsqrt", "sqrt.rn.f64 d, d;"}};
constexpr const char *ThroughL1 = "ld.global.ca.u64 p, [p];";
constexpr const char *ThroughL2 = "ld.global.cg.u64 p, [p];";
constexpr const char *ByAtomics = "atom.global.add.u64 p, [p], zero;";

/// Runs some rounds of the steps, and writes the cycles of some more.
std::string chainText(std::string_view Step) {
  std::string Steps;
  for (uint64_t Index = 0; Index < StepsOfRound; ++Index)
    Steps.append(Step).push_back('\n');
  const bool IsShared = Step.find(".shared") != Step.npos;
  return fmt::format(R"({}
.const .align 4 .u32 table[2];
{}
.visible .entry run(.param .u64 result, .param .u64 start, .param .u64 warm,
                    .param .u64 timed, .param .u64 one) {{
  .local .align 4 .u32 own[64];
  .reg .pred again, first;
  .reg .b32 n, n0, n1, many, h, c, l, t;
  .reg .f32 x, x0, x1;
  .reg .f64 d, d1;
  .reg .b64 p, zero, left, begin, end, out;
  ld.param.u64 p, [start];
  ld.param.u64 zero, [one];
  sub.u64 zero, zero, 1;
  // This keeps the values out of the uniform registers.
  mov.u32 t, %tid.y;
  cvt.u32.u64 n0, zero;
  add.u32 n0, n0, t;
  add.u32 n1, n0, 1;
  add.u32 many, n0, 1000;
  cvt.rn.f32.u32 x0, n0;
  cvt.rn.f32.u32 x1, n1;
  cvt.rn.f64.u32 d1, n1;
  mov.b32 n, n1;
  mov.f32 x, x1;
  mov.f64 d, d1;
  mov.u32 c, table;
  add.u32 c, c, n0;
  mov.u32 l, own;
  add.u32 l, l, n0;
  st.local.u32 [l], l;
  {}
  ld.param.u64 left, [warm];
  setp.eq.u64 first, zero, 0;
pass:
  .pragma "nounroll";
  bar.sync 0;
  mov.u64 begin, %clock64;
round:
  .pragma "nounroll";
  {}
  sub.u64 left, left, 1;
  setp.ne.u64 again, left, 0;
  @again bra round;
  bar.sync 0;
  mov.u64 end, %clock64;
  ld.param.u64 left, [timed];
  mov.pred again, first;
  mov.pred first, 0;
  @again bra pass;
  ld.param.u64 out, [result];
  sub.u64 end, end, begin;
  st.global.u64 [out], end;
  st.global.u64 [out+8], p;
  st.global.v4.u32 [out+16], {{n, h, c, l}};
  st.global.f32 [out+32], x;
  st.global.f64 [out+40], d;
}}
)",
                     Preamble, IsShared ? ".shared .align 4 .u32 word;" : "",
                     IsShared ? "mov.u32 h, word; add.u32 h, h, n0; "
                                "st.shared.u32 [h], h;"
                              : "mov.b32 h, n0;",
                     Steps);
}

/// Each thread takes places of some bytes in turn, in each of some rounds.
std::string sweepText(uint64_t Bytes, std::string_view Step) {
  return fmt::format(R"({0}
.visible .entry run(.param .u64 start, .param .u64 bytes, .param .u64 rounds) {{
  .reg .pred again;
  .reg .b32 a, b, c, e, sum;
  .reg .b64 first, end, own, stride, at, next, left;
  ld.param.u64 first, [start];
  ld.param.u64 end, [bytes];
  ld.param.u64 left, [rounds];
  add.u64 end, end, first;
  mov.u32 a, %ctaid.x;
  mov.u32 b, %ntid.x;
  mov.u32 c, %tid.x;
  mov.u32 e, %nctaid.x;
  mad.lo.u32 a, a, b, c;
  mul.lo.u32 e, e, b;
  mad.wide.u32 own, a, {1}, first;
  mul.wide.u32 stride, e, {1};
  mov.u32 sum, 0;
  setp.ge.u64 again, own, end;
  @again ret;
round:
  mov.u64 at, own;
place:
  {2}
  add.u64 at, at, stride;
  setp.lt.u64 again, at, end;
  @again bra place;
  sub.u64 left, left, 1;
  setp.ne.u64 again, left, 0;
  @again bra round;
  setp.eq.u32 again, sum, 1;
  @again st.global.u32 [first+8], sum;
}}
)",
                     Preamble, Bytes, Step);
}

/// Each line gets the address of the next, and the last that of the first.
std::string linkingText() {
  return sweepText(LineBytes,
                   fmt::format("add.u64 next, at, {}; setp.lt.u64 again, next, "
                               "end; selp.b64 next, next, first, again; "
                               "st.global.u64 [at], next;",
                               LineBytes));
}

std::string readingText() {
  return sweepText(16, "ld.global.cg.v4.u32 {a, b, c, e}, [at]; xor.b32 a, a, "
                       "b; xor.b32 c, c, e; add.u32 a, a, c; add.u32 sum, sum, "
                       "a;");
}

std::string emptyText() {
  return std::string(Preamble) + ".visible .entry run() { ret; }";
}

template <typename Measure> double medianOf(Measure Once) {
  std::array<double, 5> All;
  std::ranges::generate(All, Once);
  std::ranges::sort(All);
  return All[All.size() / 2];
}

class Bench {
public:
  explicit Bench(uint32_t Ordinal) : Device(Ordinal) {}

  MeasuredGpu run() {
    if (Made.Architecture < 75)
      throw Error("`hardware` needs a GPU of sm_75 or later");
    readAttributes();
    measureBandwidth();
    measureOperations();
    measureCaches();
    return std::move(Made);
  }

private:
  void readAttributes() {
    for (const auto &[Name, Which] :
         {std::pair("num_SMs", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          {"l2_cache_size", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
          {"shared_mem_size",
           CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
          {"warp_size", CU_DEVICE_ATTRIBUTE_WARP_SIZE},
          {"max_block_size", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
          {"max_registers_per_SM",
           CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
          {"max_registers_per_block",
           CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
          {"max_active_blocks_per_SM",
           CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
          {"max_active_threads_per_SM",
           CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
          {"bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH}})
      Made.Figures[Name] = Device.attribute(Which);
    Made.Figures["clockspeed"] =
        uint64_t{1000} * Device.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    Made.Figures["dram_clockspeed"] =
        uint64_t{1000} *
        Device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  }

  double sweep(CUfunction Kernel, uint64_t Bytes, uint64_t Rounds) const {
    constexpr uint32_t Threads = 512;
    return Device.run(
        {Kernel,
         Device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
             (Device.attribute(
                  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) /
              Threads),
         Threads,
         {Buffer, Bytes, Rounds}});
  }

  /// It comes first, and brings the clock up.
  void measureBandwidth() {
    constexpr uint64_t Traffic = uint64_t{1} << 35;
    for (const auto &[Name, Bytes] :
         {std::pair("dram_th_bandwidth", BufferBytes),
          {"noc_th_bandwidth", L2Bytes / 4}}) {
      const uint64_t Rounds = (Traffic / Bytes) + 1;
      Made.Figures[Name] =
          std::llround(static_cast<double>(Rounds * Bytes) /
                       medianOf([&] { return sweep(Reading, Bytes, Rounds); }));
    }
    // With all the shared memory, an SM holds one at a time.
    constexpr uint32_t Waves = 10000;
    const Gpu::Launch Empty{
        .Kernel = Device.compile(emptyText()),
        .Ctas = static_cast<uint32_t>(Made.Figures["num_SMs"] * Waves),
        .Threads = 256,
        .SharedBytes = Device.attribute(
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
    Made.Latencies["TB_launch_ovhd"] =
        std::llround(medianOf([&] { return Device.run(Empty); }) *
                     static_cast<double>(Made.Figures["clockspeed"]) / Waves);
  }

  /// For one step.
  double cyclesOf(CUfunction Kernel, uint32_t Threads,
                  uint64_t Warm = 1) const {
    constexpr uint64_t Rounds = 32;
    Device.run({Kernel, 1, Threads, {Result, Buffer, Warm, Rounds, 1}});
    return static_cast<double>(Device.readWord(Result)) /
           (Rounds * StepsOfRound);
  }

  void measureOperations() {
    const std::map<std::string_view, const char *> Units = {
        {"iALU", "num_INT_units_per_SM"},
        {"fALU", "num_SP_units_per_SM"},
        {"dALU", "num_DP_units_per_SM"},
        {"SFU", "num_SF_units_per_SM"}};
    for (const auto &[Name, Step] : Operations) {
      CUfunction Kernel = Device.compile(chainText(Step));
      Made.Latencies[Name] =
          std::llround(medianOf([&] { return cyclesOf(Kernel, 32); }));
      constexpr uint32_t Many = 1024;
      if (Units.contains(Name))
        Made.Figures[Units.at(Name)] =
            uint64_t{1} << std::lround(
                std::max(0.0, std::log2(Many / medianOf([&] {
                                          return cyclesOf(Kernel, Many);
                                        }))));
    }
  }

  void measureCaches() {
    CUfunction Linking = Device.compile(linkingText());
    CUfunction InL1 = Device.compile(chainText(ThroughL1));
    CUfunction InL2 = Device.compile(chainText(ThroughL2));
    CUfunction Atomic = Device.compile(chainText(ByAtomics));
    // One thread goes round the lines, once before it is timed.
    const auto Round = [&](CUfunction Kernel, uint64_t Bytes) {
      sweep(Linking, Bytes, 1);
      return medianOf([&] {
        return cyclesOf(Kernel, 1, (Bytes / LineBytes / StepsOfRound) + 1);
      });
    };
    // All SMs read the lines, and one thread then the oldest.
    const auto Oldest = [&](uint64_t Bytes) {
      sweep(Linking, Bytes, 1);
      return medianOf([&] {
        sweep(Reading, Bytes, 1);
        return cyclesOf(InL2, 1);
      });
    };
    constexpr uint64_t Step = 8 << 10;
    constexpr uint64_t PastL1 = 1 << 20;
    const double OfL1 = Round(InL1, Step);
    const double OfL2 = Round(InL2, PastL1);
    const double OfDram = Oldest(BufferBytes);
    Made.Latencies["l1_cache_access"] = std::llround(OfL1);
    Made.Latencies["l2_cache_access"] = std::llround(OfL2);
    Made.Latencies["dram_mem_access"] = std::llround(OfDram);
    Made.Latencies["atomic_operation"] = std::llround(Round(Atomic, PastL1));

    // A cache's size is the most with which at least half of the loads hit.
    uint64_t &L1Size = Made.Figures["l1_cache_size"] = Step;
    while (L1Size < PastL1 && Round(InL1, L1Size + Step) < (OfL1 + OfL2) / 2)
      L1Size += Step;
    uint64_t &L2Size = Made.Figures["l2_measured_size"] = L2Bytes / 16;
    while (L2Size < 2 * L2Bytes &&
           Oldest(L2Size + (L2Bytes / 16)) < (OfL2 + OfDram) / 2)
      L2Size += L2Bytes / 16;
  }

  const Gpu Device;
  MeasuredGpu Made{
      Device.name(),
      (10 * Device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
          Device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      {},
      {}};
  const uint64_t L2Bytes = Device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  const uint64_t BufferBytes = std::max<uint64_t>(16 * L2Bytes, 1 << 28);
  const uint64_t Buffer = Device.allocate(BufferBytes);
  const uint64_t Result = Device.allocate(LineBytes);
  CUfunction Reading =
      Made.Architecture < 75 ? nullptr : Device.compile(readingText());
};

} // namespace

MeasuredGpu measureGpu(uint32_t Ordinal) { return Bench(Ordinal).run(); }

std::vector<std::string> microbenchmarkTexts() {
  std::vector<std::string> All = {linkingText(), readingText(), emptyText()};
  for (const Chain &Each : Operations)
    All.push_back(chainText(Each.Step));
  for (const char *Step : {ThroughL1, ThroughL2, ByAtomics})
    All.push_back(chainText(Step));
  return All;
}

} // namespace cf::report
