// Each measure reads one or two operands. Its value is computed here if those
// are numbers, and by the PTX that is written here if they are not.

#include "isa/ptx/Measures.h"

#include "isa/ptx/Operands.h"

#include <algorithm>
#include <bit>

namespace cf::ptx {
namespace {

/// What one `cp.async` can copy, and what a bit of `cp_mask` repeats after.
constexpr uint32_t ChunkBytes = 16;
/// A bulk copy fits the shared memory of the 16 CTAs of a cluster, and
/// `st.bulk` takes no larger size.
constexpr uint32_t MostBulkBytes = 1U << 24;

/// The operands that measures read; empty where an instruction has none.
struct Measured {
  explicit Measured(const Instruction &I) {
    const std::vector<std::string_view> All = splitOperands(I.Operands);
    const auto At = [&](size_t Index) {
      return std::string(Index < All.size() ? All[Index] : "");
    };
    const auto Has = [&](std::string_view Modifier) {
      return hasModifier(I.Opcode, Modifier);
    };
    const size_t Policies = I.Opcode.find("cache_hint") != std::string::npos;
    if (Has("mma")) {
      Descriptor = At(Has("sp") ? 4 : 3);
    } else if (Has("tensor")) {
      const bool IsLoad = Has("mbarrier");
      Map = At(IsLoad ? 1 : 0);
      Map = Map.size() < 2 ? "" : Map.substr(1, Map.find(',') - 1);
      Mask = At(Has("im2col") ? 4 : 3);
    } else {
      Size = At(mnemonic(I.Opcode) == "st" ? 1 : 2);
      Mask = At(Has("cp_mask") ? 3 + Policies : 4);
      if (All.size() > 3 + Policies)
        Limit = At(3);
    }
  }

  [[nodiscard]] bool suffices(Measure Of) const {
    if ((Of == Measure::MaskedSize || Of == Measure::MaskedBox) && Mask.empty())
      return false;
    if (Of == Measure::Box || Of == Measure::MaskedBox)
      return !Map.empty();
    return !(Of == Measure::Shape ? Descriptor : Size).empty();
  }

  std::string Size;
  std::string Limit;
  std::string Mask;
  std::string Map;
  std::string Descriptor;
};

/// Writes the steps that leave a measure in `__cf_v`.
class MeasuringCode {
public:
  explicit MeasuringCode(const Instruction &I) : I(I), Operand(I) {}

  void size() {
    // Only `st.bulk` can have a 64-bit size, and `cvt` takes either width.
    const bool MayBeLong = mnemonic(I.Opcode) == "st";
    add(MayBeLong ? "cvt.u32.u32" : "mov.b32", "__cf_v, ", Operand.Size);
  }

  void limit(const std::function<bool(std::string_view)> &IsPredicate) {
    if (Operand.Limit.starts_with('!') || IsPredicate(Operand.Limit))
      add("selp.b32", "__cf_v, ", choiceOf("0", "__cf_v", Operand.Limit));
    else
      add("min.u32", "__cf_v, __cf_v, ", Operand.Limit);
  }

  void mask() {
    if (hasModifier(I.Opcode, "cp_mask"))
      add("shr.u32", "__cf_v, __cf_v, ", std::countr_zero(ChunkBytes));
    add("cvt.u32.u16", "__cf_a, ", Operand.Mask);
    add("popc.b32", "__cf_a, __cf_a");
    add("mul.lo.u32", "__cf_v, __cf_v, __cf_a");
  }

  /// The fields of a map are where `tensormap.replace` writes them. Extents and
  /// strides are stored less one. In an interleaved layout, an element is a
  /// group of channels, and a box has one group of each pixel.
  void box() {
    Text += ".reg .b32 __cf_k, __cf_s, __cf_e, __cf_i; .reg .b64 __cf_w; "
            ".reg .pred __cf_p, __cf_grouped; ";
    const bool IsImage = I.Opcode.find(".im2col") != std::string::npos;
    load("__cf_k", 8);
    load("__cf_s", 52);
    load("__cf_e", IsImage ? 60 : 56);
    add("bfe.u32", "__cf_i, __cf_k, 11, 2");
    add("setp.ne.u32", "__cf_grouped, __cf_i, 0");
    add("bfe.u32", "__cf_v, __cf_s, 24, 8");
    if (IsImage)
      imageElements();
    else
      tileElements();
    elementsToBytes();
  }

  void shape() {
    add("bfe.u32", "__cf_v, ", Operand.Descriptor, ", 24, 5");
    add("bfe.u32", "__cf_a, ", Operand.Descriptor, ", 17, 6");
    add("mul.lo.u32", "__cf_v, __cf_v, __cf_a");
    add("shl.b32", "__cf_v, __cf_v, 7");
    if (!hasFourBits(I))
      return;
    add("shr.u32", "__cf_a, ", Operand.Descriptor, ", 31");
    add("add.u32", "__cf_a, __cf_a, 2");
    add("mul.lo.u32", "__cf_v, __cf_v, __cf_a");
  }

  /// Gives Value to Result where the guard holds, and returns all the code.
  std::string finish(const std::string &Result, const std::string &Value) {
    const bool HasSteps = !Text.empty();
    if (I.Guard.empty())
      add("mov.b32", Result, ", ", Value);
    else
      add("selp.b32", Result, ", ", choiceOf(Value, "0", I.Guard));
    return HasSteps ? "{ .reg .b32 __cf_v, __cf_a, __cf_b; " + Text + "} "
                    : Text;
  }

  static bool hasFourBits(const Instruction &I) {
    return I.Opcode.find("kind::mxf4") != std::string::npos;
  }

private:
  void add(const std::string &Opcode, const auto &...Parts) {
    const auto Spell = [](const auto &Part) {
      if constexpr (std::is_integral_v<std::decay_t<decltype(Part)>>)
        return std::to_string(Part);
      else
        return std::string(Part);
    };
    Text += Opcode + " " + (Spell(Parts) + ...) + "; ";
  }

  /// Where the guard is false, the map's address may be none.
  void load(const char *To, unsigned Offset) {
    add("mov.b32", To, ", 0");
    add(I.Guard.empty() ? "ld.b32" : "@" + I.Guard + " ld.b32", To, ", [",
        Operand.Map, "+", Offset, "]");
  }

  void imageElements() {
    add("add.u32", "__cf_v, __cf_v, 1");
    add("selp.b32", "__cf_v, 1, __cf_v, __cf_grouped");
    add("bfe.u32", "__cf_a, __cf_e, 0, 10");
    add("mad.lo.u32", "__cf_v, __cf_v, __cf_a, __cf_v");
  }

  void tileElements() {
    add("bfe.u32", "__cf_b, __cf_s, 0, 3");
    add("add.u32", "__cf_b, __cf_b, 1");
    add("@__cf_grouped div.u32", "__cf_v, __cf_v, __cf_b");
    add("add.u32", "__cf_v, __cf_v, 1");
    for (unsigned Axis = 1; Axis < rank(); ++Axis) {
      add("bfe.u32", "__cf_a, __cf_e, ", 8 * (Axis - 1), ", 8");
      add("bfe.u32", "__cf_b, __cf_s, ", 3 * Axis, ", 3");
      add("add.u32", "__cf_b, __cf_b, 1");
      add("div.u32", "__cf_a, __cf_a, __cf_b");
      if (Axis + 2 == rank())
        add("selp.b32", "__cf_a, 0, __cf_a, __cf_grouped");
      add("mad.lo.u32", "__cf_v, __cf_v, __cf_a, __cf_v");
    }
  }

  void elementsToBytes() {
    // A digit for each type, from the right: the logarithm of its bits. The
    // last type has three times that many.
    add("bfe.u32", "__cf_a, __cf_k, 7, 4");
    add("setp.eq.u32", "__cf_p, __cf_a, 13");
    add("@__cf_p mul.lo.u32", "__cf_v, __cf_v, 3");
    add("shl.b32", "__cf_a, __cf_a, 2");
    add("shr.u64", "__cf_w, 0x12246554665543, __cf_a");
    add("cvt.u32.u64", "__cf_a, __cf_w");
    add("and.b32", "__cf_a, __cf_a, 15");
    add("@__cf_grouped add.u32", "__cf_a, __cf_i, 6");
    add("shl.b32", "__cf_v, __cf_v, __cf_a");
    add("shr.u32", "__cf_v, __cf_v, 3");
  }

  [[nodiscard]] unsigned rank() const {
    unsigned Rank = 5;
    while (Rank > 1 && !hasModifier(I.Opcode, std::to_string(Rank) + "d"))
      --Rank;
    return Rank;
  }

  const Instruction &I;
  const Measured Operand;
  std::string Text;
};

} // namespace

Measure measureIn(const Instruction &I, Measure Of) {
  if (Of == Measure::Runs || Of == Measure::Unknown)
    return Of;
  const Measured Operand(I);
  if (!Operand.suffices(Of))
    return Measure::Unknown;
  return Of == Measure::SourceSize && Operand.Limit.empty() ? Measure::Size
                                                            : Of;
}

std::optional<uint32_t> fixedValue(const Instruction &I, Measure Of) {
  if (Of == Measure::Runs)
    return 1;
  const Measured Operand(I);
  const std::optional<uint32_t> Size = constantValue(Operand.Size);
  const std::optional<uint32_t> Limit = constantValue(Operand.Limit);
  const std::optional<uint16_t> Mask = constantValue(Operand.Mask);
  const std::optional<uint32_t> Shape = constantValue(Operand.Descriptor);
  if (Of == Measure::Size)
    return Size;
  if (Of == Measure::SourceSize && Size && Limit)
    return std::min(*Size, *Limit);
  if (Of == Measure::MaskedSize && Size && Mask)
    return *Size / (hasModifier(I.Opcode, "cp_mask") ? ChunkBytes : 1) *
           std::popcount(*Mask);
  if (Of == Measure::Shape && Shape)
    return ((*Shape >> 24 & 31) * (*Shape >> 17 & 63) << 7) *
           (MeasuringCode::hasFourBits(I) ? 2 + (*Shape >> 31) : 1);
  return std::nullopt;
}

std::pair<std::string, std::string> tensorOperands(const Instruction &I) {
  const Measured Operand(I);
  return {Operand.Map, Operand.Mask};
}

uint32_t mostValue(const Instruction &I, Measure Of) {
  return fixedValue(I, Of).value_or(Of == Measure::SourceSize ? ChunkBytes
                                                              : MostBulkBytes);
}

std::vector<Measure> talliedMeasures(const Instruction &I) {
  std::vector<Measure> Measures;
  // This rules most instructions out, and is quicker than finding their facts.
  if (I.Guard.empty() ? !hasTrait(I.Opcode, Trait::MayHaveSizeOperand)
                      : mnemonic(I.Opcode) == "bra")
    return Measures;

  const auto Offer = [&](Amount Part) {
    const Measure Of = measureIn(I, Part.Of);
    if (Part && Of != Measure::Unknown &&
        (!I.Guard.empty() || !fixedValue(I, Of)) &&
        std::ranges::count(Measures, Of) == 0)
      Measures.push_back(Of);
  };
  const OpcodeFacts Facts = factsOf(I.Opcode);
  Offer(Facts.Flops);
  Offer(Facts.TensorMemoryBytes);
  for (const Transfer &Moved : Facts.Transfers)
    Offer(Moved.Bytes);
  return Measures;
}

std::string
measuringCode(const Instruction &I, Measure Of, const std::string &Result,
              const std::function<bool(std::string_view)> &IsPredicate) {
  MeasuringCode Code(I);
  if (const std::optional<uint32_t> Fixed = fixedValue(I, Of))
    return Code.finish(Result, std::to_string(*Fixed));
  if (Of == Measure::Shape)
    Code.shape();
  else if (Of == Measure::Box || Of == Measure::MaskedBox)
    Code.box();
  else
    Code.size();
  if (Of == Measure::SourceSize)
    Code.limit(IsPredicate);
  if (Of == Measure::MaskedSize || Of == Measure::MaskedBox)
    Code.mask();
  return Code.finish(Result, "__cf_v");
}

} // namespace cf::ptx
