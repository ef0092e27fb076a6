#include "rewrite/plan/ProbeImage.h"

#include "support/Bytes.h"
#include "support/Compression.h"

namespace cf::rewrite {

static void describe(auto &Archive, MaybeConst<ProbeImage::Variable> auto &V) {
  Archive(V.Name, V.Offset, V.Bytes);
}
static void describe(auto &Archive, MaybeConst<ProbeImage> auto &I) {
  Archive(I.State, I.Variables, I.HostCode);
}

uint64_t ProbeImage::add(std::string Name, uint64_t Bytes,
                         std::string_view Start) {
  constexpr uint64_t Alignment = 128;
  constexpr uint64_t MostBytes = uint64_t{64} << 20;
  const uint64_t Offset = State.size();
  if (Bytes > MostBytes - Offset)
    throw Error("its variables take more than 64 MiB; send records instead");
  State += Start;
  State.resize((Offset + Bytes + Alignment - 1) / Alignment * Alignment);
  Variables.push_back({std::move(Name), Offset, Bytes});
  return Offset;
}

std::string encodeProbeImage(const ProbeImage &Image) {
  std::string Plain;
  ByteWriter{Plain}(Image);
  return compress(Plain, "a probe");
}

ProbeImage decodeProbeImage(std::string_view Bytes) {
  auto Image =
      ByteReader(decompress(Bytes, "a probe").view()).take<ProbeImage>();
  for (const ProbeImage::Variable &V : Image.Variables)
    checkFormat(V.Offset <= Image.State.size() &&
                    V.Bytes <= Image.State.size() - V.Offset,
                "a probe's variable lies outside its state");
  return Image;
}

std::string stateSymbolOf(std::string_view Image) {
  return "__cf_probe_state_" + std::to_string(hashBytes(Image));
}

} // namespace cf::rewrite
