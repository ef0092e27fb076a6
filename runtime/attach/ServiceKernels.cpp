#include "runtime/attach/ServiceKernels.h"

#include "abi/Ring.h"

namespace cf::runtime::gpu {

static_assert(offsetof(abi::LaunchArgs, Slot) == 0 &&
                  offsetof(abi::LaunchArgs, ShardWords) == 20 &&
                  offsetof(abi::LaunchArgs, EarlierPairBits) == 25 &&
                  offsetof(abi::LaunchArgs, EarlierPairs) == 26 &&
                  offsetof(abi::LaunchArgs, Shards) == 28 &&
                  offsetof(abi::LaunchArgs, EarlierSlot) == 32 &&
                  abi::SpreadShardWords == 128 && abi::RelayHeaderWords == 2 &&
                  offsetof(abi::LaunchArgs, Result) == 40 &&
                  offsetof(abi::LaunchArgs, Counters) == 48 &&
                  offsetof(abi::LaunchArgs, ProgramConstants) == 56 &&
                  abi::SlotHeaderWords == 16 && abi::ResultHeaderWords == 1,
              "the PTX has these numbers");

/// Each warp makes one word of the result, and each of its lanes takes and
/// clears that counter in every 32nd shard. The last slot of a relay is copied,
/// a pair of words at a time.
static constexpr const char *Start = R"(
.address_size 64
.visible .entry __cf_collect(.param .align 8 .b8 args[72]) {
  .reg .pred p;
  .reg .b32 word, lane, counters, shard, shards, stride, t, low, high;
  .reg .b64 slot, result, at, sum, part;
  ld.param.u64 slot, [args];
  ld.param.u32 stride, [args+20];
  ld.param.u16 shards, [args+28];
  ld.param.u64 result, [args+40];
  ld.param.u32 counters, [args+48];
  mov.u32 word, %ctaid.x;
  mov.u32 t, %ntid.x;
  mov.u32 lane, %tid.x;
  mad.lo.u32 word, word, t, lane;
  shr.u32 word, word, 5;
  and.b32 lane, lane, 31;
  mov.u64 sum, 0;
  mov.u32 shard, lane;
)";
static constexpr const char *Rest = R"(
  ld.param.u64 part, [args+32];
  setp.ne.u64 p, part, 0;
  @p bra relayed;
  setp.gt.u32 p, word, counters;
  @p ret;
  setp.eq.u32 p, word, 0;
  @p bra publish;
take:
  setp.ge.u32 p, shard, shards;
  @p bra join;
  mad.lo.u32 t, shard, stride, word;
  mad.wide.u32 at, t, 8, slot;
  ld.global.cg.u64 part, [at+120];
  add.u64 sum, sum, part;
  setp.ne.u64 p, part, 0;
  @p st.global.u64 [at+120], 0;
  add.u32 shard, shard, 32;
  bra take;
join:
  mov.u32 t, 16;
halve:
  mov.b64 {low, high}, sum;
  shfl.sync.down.b32 low, low, t, 31, -1;
  shfl.sync.down.b32 high, high, t, 31, -1;
  mov.b64 part, {low, high};
  add.u64 sum, sum, part;
  shr.u32 t, t, 1;
  setp.ne.u32 p, t, 0;
  @p bra halve;
  // The host may give the slot to another launch once it has the result.
  membar.gl;
  bar.warp.sync -1;
publish:
  mad.wide.u32 at, word, 8, result;
  setp.eq.u32 p, lane, 0;
  @p st.volatile.global.u64 [at], sum;
  ret;
relayed:
  mov.u64 slot, part;
  ld.param.u8 stride, [args+25];
  ld.param.u16 counters, [args+26];
  mov.u32 word, %tid.x;
  setp.eq.u32 p, word, 0;
  @p st.volatile.global.v2.u64 [result], {sum, sum};
copy:
  setp.ge.u32 p, word, counters;
  @p ret;
  shr.u32 shard, word, stride;
  shl.b32 t, shard, stride;
  sub.u32 t, word, t;
  mad.lo.u32 t, shard, 64, t;
  mad.wide.u32 at, t, 16, slot;
  ld.global.cg.v2.u64 {sum, part}, [at+128];
  mad.wide.u32 at, word, 16, result;
  st.volatile.global.v2.u64 [at+16], {sum, part};
  mov.u32 t, %ntid.x;
  add.u32 word, word, t;
  bra copy;
}
)";

/// Each stream may have changed other words of the program's bank, and renews
/// the same copy. So a word is replaced only if it still is what it was before
/// the program's was read, and never goes back to an older value.
static constexpr const char *Renewing = R"(
.visible .entry __cf_renew(.param .align 8 .b8 args[72]) {
  .reg .pred p;
  .reg .b32 word, words, t, lane, seen, wanted;
  .reg .b64 copy, bank;
  ld.param.u64 copy, [args];
  ld.param.u32 words, [args+48];
  ld.param.u64 bank, [args+56];
  mov.u32 word, %ctaid.x;
  mov.u32 t, %ntid.x;
  mov.u32 lane, %tid.x;
  mad.lo.u32 word, word, t, lane;
  setp.ge.u32 p, word, words;
  @p ret;
  mad.wide.u32 copy, word, 4, copy;
  mad.wide.u32 bank, word, 4, bank;
again:
  ld.acquire.gpu.global.u32 seen, [copy];
  ld.relaxed.gpu.global.u32 wanted, [bank];
  setp.eq.u32 p, seen, wanted;
  @p ret;
  atom.global.cas.b32 t, [copy], seen, wanted;
  setp.ne.u32 p, t, seen;
  @p bra again;
}
)";

static_assert(offsetof(abi::LaunchArgs, TraceTag) == 52 &&
                  offsetof(abi::LaunchArgs, Ring) == 64 &&
                  offsetof(abi::RingControl, Buffer) == 144 &&
                  abi::RingBits == 21 && abi::RingTagShift == 41 &&
                  abi::RingKindShift == 32 && abi::RingMarkWords == 2 &&
                  static_cast<int>(abi::RingRecord::End) == 3,
              "the PTX has these numbers");

static constexpr const char *Ending = R"(
.visible .entry __cf_end(.param .align 8 .b8 args[72]) {
  .reg .pred p;
  .reg .b64 ring, buffer, word, place, end, limit, at, lap;
  ld.param.u64 ring, [args+64];
  ld.param.u32 word, [args+52];
  shl.b64 word, word, 41;
  or.b64 word, word, 0x300000000;
  ld.global.u64 buffer, [ring+144];
  atom.global.add.u64 place, [ring], 2;
  add.u64 end, place, 2;
  add.u64 at, buffer, 0x1000000;
wait:
  ld.volatile.global.u64 limit, [at];
  setp.gt.u64 p, end, limit;
  @p bra wait;
  setp.eq.u64 p, limit, -1;
  @p ret;
put:
  not.b64 lap, place;
  shr.u64 lap, lap, 21;
  shl.b64 lap, lap, 63;
  or.b64 lap, lap, word;
  and.b64 at, place, 0x1fffff;
  mad.lo.u64 at, at, 8, buffer;
  st.volatile.global.u64 [at], lap;
  mov.u64 word, 0;
  add.u64 place, place, 1;
  setp.ne.u64 p, place, end;
  @p bra put;
}
)";

ServiceKernels compileServiceKernels() {
  const bool CanWait = generationOf(currentDevice()) >= 90;
  const std::string Ptx = std::string(".version 7.8\n.target ") +
                          (CanWait ? "sm_90" : "sm_70") + Start +
                          (CanWait ? "griddepcontrol.wait;" : "") + Rest +
                          Renewing + Ending;
  CUmodule Module = nullptr;
  if (!driver().cuModuleLoadDataEx ||
      driver().cuModuleLoadDataEx(&Module, Ptx.c_str(), 0, nullptr, nullptr) !=
          CUDA_SUCCESS)
    return {};
  return {DeviceFunction::load(Module, "__cf_collect"),
          DeviceFunction::load(Module, "__cf_renew").Handle,
          DeviceFunction::load(Module, "__cf_end").Handle};
}

} // namespace cf::runtime::gpu
