#include "isa/cubin/Attributes.h"

#include "isa/cubin/ElfFile.h"

#include <algorithm>
#include <span>

namespace cf::cubin {
namespace {

struct AttributeHeader {
  uint8_t Is;
  uint8_t Of;
  /// For a list, its bytes.
  uint16_t Value;
};

constexpr const char *DamagedAttributes = "a cubin's attributes are damaged";

/// With the names that cuobjdump gives them.
constexpr OffsetList OffsetLists[] = {
    {Attribute::Exits},
    {0x1d}, // S2RCTAID_INSTR_OFFSETS
    {0x25}, // LD_CACHEMOD_INSTR_OFFSETS
    {0x27}, // ATOM_SYS_INSTR_OFFSETS
    {Attribute::GroupInstructions},
    {0x2d},       // ATOMF16_EMUL_INSTR_OFFSETS
    {0x2e, 2},    // ATOM16_EMUL_INSTR_REG_MAP
    {0x31},       // INT_WARP_WIDE_INSTR_OFFSETS
    {0x39, 4},    // MBARRIER_INSTR_OFFSETS
    {0x40, 3},    // INSTR_REG_MAP
    {0x44, 2},    // UNUSED_LOAD_BYTE_OFFSET
    {0x46},       // SYSCALL_OFFSETS
    {0x47},       // SW_WAR_MEMBAR_SYS_INSTR_OFFSETS
    {0x55, 2, 1}, // ANNOTATIONS
    {0x57},       // STACK_CANARY_TRAP_OFFSETS
    {0x59},       // LOCAL_CTA_ASYNC_STORE_OFFSETS
    {0x65}};      // IGNOREOOB_CP_ASYNC_BULK_INSTR_OFFSETS

} // namespace

std::vector<Attribute> readAttributes(std::string_view Bytes) {
  std::vector<Attribute> All;
  while (!Bytes.empty()) {
    const auto [Is, Of, Value] = readAt<AttributeHeader>(Bytes, 0);
    Bytes.remove_prefix(sizeof(AttributeHeader));
    checkFormat(Is >= Attribute::Flag && Is <= Attribute::List,
                DamagedAttributes);
    All.push_back({static_cast<Attribute::Format>(Is), Of, Value});
    if (Is == Attribute::List) {
      checkFormat(Value <= Bytes.size(), DamagedAttributes);
      All.back().Words = readEntries<uint32_t>(Bytes.substr(0, Value));
      Bytes.remove_prefix(Value);
    }
  }
  return All;
}

std::string writeAttributes(const std::vector<Attribute> &All) {
  std::string Bytes;
  for (const Attribute &A : All) {
    const std::string_view List = bytesOfEntries(A.Words);
    checkFormat(
        List.size() <= UINT16_MAX,
        "a function has more exits or jump targets than a cubin can list");
    const uint16_t Value = A.Is == Attribute::List ? List.size() : A.Value;
    Bytes += bytesOfEntries(std::vector{AttributeHeader{A.Is, A.Of, Value}});
    Bytes += List;
  }
  return Bytes;
}

const OffsetList *offsetListOf(const Attribute &A) {
  const auto *Found = std::ranges::find(OffsetLists, A.Of, &OffsetList::Of);
  return Found == std::end(OffsetLists) || A.Is != Attribute::List ? nullptr
                                                                   : Found;
}

std::vector<JumpTable> readJumpTables(const Attribute &A) {
  std::vector<JumpTable> Tables;
  for (std::span Rest(A.Words); !Rest.empty();) {
    checkFormat(Rest.size() >= 3 && Rest[2] <= Rest.size() - 3,
                DamagedAttributes);
    const std::span Targets = Rest.subspan(3, Rest[2]);
    Tables.push_back({Rest[0], Rest[1], {Targets.begin(), Targets.end()}});
    Rest = Rest.subspan(3 + Targets.size());
  }
  return Tables;
}

std::vector<uint32_t> writeJumpTables(const std::vector<JumpTable> &Tables) {
  std::vector<uint32_t> Words;
  for (const JumpTable &T : Tables) {
    Words.insert(Words.end(),
                 {T.Branch, T.Flags, static_cast<uint32_t>(T.Targets.size())});
    Words.insert(Words.end(), T.Targets.begin(), T.Targets.end());
  }
  return Words;
}

} // namespace cf::cubin
