// The mnemonic gives the class, and the modifiers give the rest. PTX accepts
// modifiers in any order, so none is looked for in a fixed place.
//
// To add an opcode, put its mnemonic into `Classes`. If it moves or computes
// anything, extend the `add` function of its class; if it has a trait, give it
// a line in `TraitRules`. Every list here is of words with blanks between them.

#include "isa/ptx/OpcodeTable.h"

#include "isa/ptx/Operands.h"
#include "support/Strings.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace cf::ptx {
namespace {

using Class = InstructionClass;
using Facts = OpcodeFacts;

constexpr uint32_t LanesOfWarp = 32;
constexpr Amount Untold{1, Measure::Unknown};

struct ClassEntry {
  const char *Name;
  /// Those listed as integer get a floating-point class if their type is one.
  std::string_view Mnemonics;
};

constexpr std::array<ClassEntry, ClassCount> Classes = {{
    {"integer",
     "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign div dp2a "
     "dp4a fma fns lop3 mad mad24 madc max min mul mul24 neg not or popc "
     "prmt rem sad shf shl shr sub subc szext xor vabsdiff vabsdiff2 "
     "vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin "
     "vmin2 vmin4 vshl vshr vsub vsub2 vsub4"},
    {"fp16", ""},
    {"fp32", ""},
    {"fp64", ""},
    {"special function", "cos ex2 lg2 rcp rsqrt sin sqrt tanh"},
    {"tensor", "mma movmatrix tcgen05 wgmma wmma"},
    {"compare", "isspacep selp set setp slct testp vset vset2 vset4"},
    {"convert", "cvt cvta mapa"},
    {"move", "mov"},
    {"parameter", ""},
    {"load", "cp ld ldmatrix ldu multimem prefetch prefetchu"},
    {"store", "st stmatrix"},
    {"atomic", "atom red"},
    {"texture", "suld suq sured sust tex tld4 txq"},
    {"control", "bra brkpt brx call exit ret trap"},
    {"synchronise",
     "bar barrier fence griddepcontrol mbarrier membar nanosleep"},
    {"warp", "activemask elect match redux shfl vote"},
    {"other", "alloca applypriority clusterlaunchcontrol createpolicy discard "
              "getctarank istypep pmevent setmaxnreg stackrestore stacksave "
              "tensormap"},
}};

/// An opcode has a trait if any rule for that trait fits it.
struct TraitRule {
  Trait Has;
  /// Empty for any mnemonic.
  std::string_view Mnemonics;
  /// The opcode has a modifier of With, if any is given, and none of Without.
  std::string_view With = {};
  std::string_view Without = {};
};

constexpr TraitRule TraitRules[] = {
    {Trait::HasNoResult, "bra brx nanosleep stackrestore"},
    {Trait::HasNoResult, "bar barrier", "", "red"},
    {Trait::HasNoResult, "tcgen05", "dealloc"},
    {Trait::ReadsItsResult, "wgmma", "mma_async"},
    {Trait::MayHaveSizeOperand, "cp tcgen05"},
    {Trait::MayHaveSizeOperand, "", "bulk"},
    {Trait::MayLeaveFunction, "call exit ret"},
    {Trait::MayWaitForOthers, "bar barrier call mbarrier"},
    {Trait::MayWaitForOthers, "", "sync"},
    {Trait::ExpectsRejoinedLanes, "activemask"},
    {Trait::ExpectsRejoinedLanes, "", "volatile"},
    {Trait::IsStrongRead, "atom mbarrier"},
    {Trait::IsStrongRead, "ld", "acquire cg cv relaxed volatile"},
    {Trait::BecomesCall, "call"},
    {Trait::BecomesCall, "div rcp rem sqrt", "", "approx full s32 u32"},
    {Trait::BecomesCall, "rsqrt", "f64", "ftz"},
    {Trait::MayFuse, "add mul sub", "bf16 bf16x2 f16 f16x2 f32 f32x2 f64",
     "rm rn rp rz"},
};

constexpr std::array SpaceNames = {"global", "shared", "local", "const",
                                   "generic"};

/// Names of types, and their bits.
constexpr std::pair<std::string_view, uint32_t> DataTypes[] = {
    {"b1", 1},
    {"s4 u4", 4},
    {"b8 s8 u8 e4m3 e5m2", 8},
    {"b16 s16 u16 f16 bf16 e4m3x2 e5m2x2", 16},
    {"b32 s32 u32 f32 tf32 f16x2 bf16x2 s16x2 u16x2 e4m3x4 e5m2x4", 32},
    {"b64 s64 u64 f64 f32x2", 64},
    {"b128", 128},
};

/// An opcode, taken apart at its dots.
class Modifiers {
public:
  explicit Modifiers(std::string_view Opcode)
      : Name(mnemonic(Opcode)), Parts(split(Opcode, '.')) {
    Parts.erase(Parts.begin());
  }

  /// Whether one of Words is a modifier, whole or up to its `::`.
  [[nodiscard]] bool has(std::string_view Words) const {
    return std::ranges::any_of(Parts, [&](std::string_view Part) {
      return isAmong(Part, Words) || isAmong(head(Part), Words);
    });
  }

  /// The numbers of the first modifier that fits a format of sscanf, or zeros.
  [[nodiscard]] std::array<unsigned, 3> numbers(const char *Format,
                                                int Count) const {
    std::array<unsigned, 3> Found{};
    auto &[First, Second, Third] = Found;
    for (const std::string_view Part : Parts)
      if (std::sscanf(std::string(Part).c_str(), Format, &First, &Second,
                      &Third) == Count)
        return Found;
    return {};
  }

  /// 4 for `.v4`, with the format `v%3u`.
  [[nodiscard]] uint32_t times(const char *Format) const {
    return std::max(numbers(Format, 1)[0], 1U);
  }

  /// The width of the first known type that the opcode names, or 0.
  [[nodiscard]] uint32_t typeBits() const {
    for (const std::string_view Part : Parts)
      for (const auto &[Names, Bits] : DataTypes)
        if (isAmong(Part, Names))
          return Bits;
    return 0;
  }

  [[nodiscard]] std::vector<MemorySpace> spaces() const {
    std::vector<MemorySpace> Named;
    for (const std::string_view Part : Parts)
      if (const auto *Known = std::ranges::find(SpaceNames, head(Part));
          Known != SpaceNames.end())
        Named.push_back(static_cast<MemorySpace>(Known - SpaceNames.begin()));
    return Named;
  }

  [[nodiscard]] MemorySpace space() const {
    const std::vector<MemorySpace> Named = spaces();
    return Named.empty() ? MemorySpace::Generic : Named.front();
  }

  const std::string_view Name;

private:
  static std::string_view head(std::string_view Part) {
    return Part.substr(0, Part.find(':'));
  }

  std::vector<std::string_view> Parts;
};

/// A form that gives no size is one that this table does not know.
Amount fixedAmount(uint32_t Value) { return Value ? Amount{Value} : Untold; }

Amount bytesOfType(const Modifiers &Op) {
  return fixedAmount(Op.typeBits() / 8 * Op.times("v%3u"));
}

void addArithmetic(const Modifiers &Op, Facts &F) {
  const uint32_t Each = isAmong(Op.Name, "fma mad")           ? 2
                        : isAmong(Op.Name, "add sub mul div") ? 1
                                                              : 0;
  if (Op.has("f64")) {
    F.Class = Class::Double;
    F.Kind = Precision::Double;
  } else if (Op.has("f32 f32x2")) {
    F.Class = Class::Single;
  } else if (Op.has("f16 f16x2 bf16 bf16x2")) {
    F.Class = Class::Half;
    F.Kind = Precision::Half;
  } else {
    F.IsKnown = Each == 0 || Op.has("s16 s32 s64 u16 u32 u64 s16x2 u16x2");
    return;
  }
  F.Flops = {Op.has("f32x2 f16x2 bf16x2") ? 2 * Each : Each};
}

void addCopy(const Modifiers &Op, Facts &F) {
  const std::vector<MemorySpace> Spaces = Op.spaces();
  if (Op.has("prefetch"))
    return;
  if (Spaces.size() != 2) {
    F.Class = Class::Synchronise;
    F.IsKnown = Op.has("commit_group wait_group wait_all arrive");
    return;
  }
  Amount Read{1, Measure::Size};
  Amount Written = Read;
  if (Op.has("tensor")) {
    // A gather or a scatter moves four rows, each of them a box.
    Read = {Op.has("tile::gather4 tile::scatter4") ? 4U : 1U, Measure::Box};
    Written = {Read.Factor,
               Op.has("multicast") ? Measure::MaskedBox : Measure::Box};
    if (Op.has("im2col::w im2col::w::128"))
      Read = Written = Untold;
  } else if (Op.has("multicast cp_mask")) {
    Written.Of = Measure::MaskedSize;
  } else if (!Op.has("bulk")) {
    Read.Of = Measure::SourceSize;
    F.HasLaneAddresses = true;
  }
  F.Transfers = {{Access::Load, Spaces[1], Read},
                 {Op.has("reduce") ? Access::Reduction : Access::Store,
                  Spaces[0], Written}};
}

void addMulticastMemory(const Modifiers &Op, Facts &F) {
  if (Op.has("cp")) {
    addCopy(Op, F);
    return;
  }
  F.IsKnown = Op.has("ld_reduce st red");
  Access What = Access::Load;
  if (Op.has("st red")) {
    What = Op.has("st") ? Access::Store : Access::Reduction;
    F.Class = Op.has("st") ? Class::Store : Class::Atomic;
  }
  F.Transfers = {{What, MemorySpace::Global, bytesOfType(Op)}};
}

void addAccess(const Modifiers &Op, Facts &F) {
  const Access What = F.Class == Class::Load    ? Access::Load
                      : F.Class == Class::Store ? Access::Store
                      : Op.Name == "atom"       ? Access::Atomic
                                                : Access::Reduction;
  if (Op.has("param")) {
    F.Class = Class::Parameter;
  } else if (Op.Name == "cp") {
    addCopy(Op, F);
  } else if (Op.Name == "multimem") {
    addMulticastMemory(Op, F);
  } else if (Op.has("bulk")) {
    F.Transfers = {{What, MemorySpace::Shared, {1, Measure::Size}}};
  } else if (Op.Name.ends_with("matrix")) {
    const uint32_t Rows = Op.has("m16n16")             ? 16
                          : Op.has("m8n8 m8n16 m16n8") ? 8
                                                       : 0;
    F.Transfers = {
        {What, MemorySpace::Shared,
         fixedAmount(Rows * Op.times("x%3u") * MatrixRowBytes / LanesOfWarp)}};
    F.HasLaneAddresses = true;
  } else if (!Op.Name.starts_with("prefetch")) {
    // What completes on an mbarrier is in the cluster's shared memory.
    F.Transfers = {{What, Op.has("mbarrier") ? MemorySpace::Shared : Op.space(),
                    bytesOfType(Op)}};
    F.HasLaneAddresses = true;
  }
}

/// The format and the filter of a texture, and the format of a surface that is
/// written sample by sample, are set on the host.
void addTexture(const Modifiers &Op, Facts &F) {
  if (Op.Name == "txq" || Op.Name == "suq")
    return;
  const Access What = Op.Name == "sust"    ? Access::Store
                      : Op.Name == "sured" ? Access::Reduction
                                           : Access::Load;
  const bool IsRaw =
      Op.Name == "sured" || (Op.Name.starts_with("su") && Op.has("b"));
  F.Transfers = {{What, MemorySpace::Global, IsRaw ? bytesOfType(Op) : Untold}};
}

void addMatrix(const Modifiers &Op, Facts &F) {
  const auto [M, N, K] = Op.numbers("m%3un%3uk%3u", 3);
  if (Op.has("load store")) {
    F.Class = Op.has("load") ? Class::Load : Class::Store;
    const uint32_t Elements = Op.has("a") ? M * K : Op.has("b") ? K * N : M * N;
    F.Transfers = {{Op.has("load") ? Access::Load : Access::Store, Op.space(),
                    fixedAmount(Elements * Op.typeBits() / 8 / LanesOfWarp)}};
  } else if (Op.Name != "movmatrix" &&
             !Op.has("s32 fence commit_group wait_group")) {
    // On halves, m8n8k4 makes four products at once.
    const uint32_t Products = Op.has("m8n8k4") && !Op.has("f64") ? 4 : 1;
    const uint32_t Threads = (Op.Name == "wgmma" ? 4 : 1) * LanesOfWarp;
    F.Kind = Precision::Tensor;
    F.Flops = fixedAmount(2 * Products * M * N * K / Threads);
  }
}

/// One thread issues a whole product or copy.
void addTcgen05(const Modifiers &Op, Facts &F) {
  const auto [Lanes, Bits, Halves] = Op.numbers("%3ux%3ubx%1u", 3)[0]
                                         ? Op.numbers("%3ux%3ubx%1u", 3)
                                         : Op.numbers("%3ux%3ub", 2);
  const uint32_t Bytes = Lanes * Bits * std::max(Halves, 1U) / 8;
  const uint32_t Ctas = Op.times("cta_group::%1u");
  if (Op.has("mma")) {
    const uint32_t K = Op.has("kind::tf32")  ? 8
                       : Op.has("kind::f16") ? 16
                       : Op.has("kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 "
                                "kind::mxf4nvf4")
                           ? 32
                           : 0;
    F.Kind = Precision::Tensor;
    if (!Op.has("kind::i8"))
      F.Flops =
          K ? Amount{2 * K * (Op.has("sp") ? 2 : 1), Measure::Shape} : Untold;
  } else if (Op.has("ld st")) {
    F.TensorMemoryBytes = fixedAmount(Bytes * Op.times("x%3u") / LanesOfWarp);
  } else if (Op.has("cp")) {
    F.Transfers = {
        {Access::Load, MemorySpace::Shared, fixedAmount(Bytes * Ctas)}};
    F.TensorMemoryBytes = fixedAmount(Bytes * Ctas * Op.times("warpx%1u"));
  } else if (Op.has("shift")) {
    F.TensorMemoryBytes = Untold;
  } else {
    F.IsKnown =
        Op.has("alloc dealloc relinquish_alloc_permit wait fence commit");
  }
}

} // namespace

OpcodeFacts factsOf(std::string_view Opcode) {
  const Modifiers Op(Opcode);
  const auto *Entry = std::ranges::find_if(Classes, [&](const ClassEntry &E) {
    return isAmong(Op.Name, E.Mnemonics);
  });
  Facts F;
  F.IsKnown = Entry != Classes.end();
  if (F.IsKnown)
    F.Class = static_cast<Class>(Entry - Classes.begin());

  if (F.Class == Class::Integer) {
    addArithmetic(Op, F);
  } else if (Op.Name == "tcgen05") {
    addTcgen05(Op, F);
  } else if (F.Class == Class::Tensor) {
    addMatrix(Op, F);
  } else if (F.Class == Class::Texture) {
    addTexture(Op, F);
  } else if (F.Class == Class::Load || F.Class == Class::Store ||
             F.Class == Class::Atomic) {
    addAccess(Op, F);
  } else if (Op.has("cp_fenceproxy")) {
    constexpr uint32_t TensorMapBytes = 128;
    const Amount Share{TensorMapBytes / LanesOfWarp};
    F.Transfers = {{Access::Load, MemorySpace::Shared, Share},
                   {Access::Store, MemorySpace::Global, Share}};
  }
  return F;
}

bool hasTrait(std::string_view Opcode, Trait Wanted) {
  return std::ranges::any_of(TraitRules, [&](const TraitRule &Rule) {
    if (Rule.Has != Wanted ||
        (!Rule.Mnemonics.empty() && !isAmong(mnemonic(Opcode), Rule.Mnemonics)))
      return false;
    const Modifiers Op(Opcode);
    return (Rule.With.empty() || Op.has(Rule.With)) && !Op.has(Rule.Without);
  });
}

bool anyHasTrait(std::span<const Instruction> Code, Trait Wanted) {
  return std::ranges::any_of(
      Code, [=](const Instruction &I) { return hasTrait(I.Opcode, Wanted); });
}

const char *className(InstructionClass Class) {
  return Classes[static_cast<size_t>(Class)].Name;
}

const char *accessName(Access What) {
  constexpr std::array Names = {"ld", "st", "atom", "atom"};
  return Names[static_cast<size_t>(What)];
}

const char *spaceName(MemorySpace Space) {
  return SpaceNames[static_cast<size_t>(Space)];
}

} // namespace cf::ptx
