// A fat binary holds a unit's code for several chips, as cubins or as PTX.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cf::cubin {

struct Image {
  bool IsMachineCode = false;
  /// 90 and `a` for sm_90a. The suffix may also be `f`, or 0.
  uint32_t Architecture = 0;
  char Suffix = 0;
  bool IsPtx = false;
  bool IsCompressed = false;
};

/// The images in front of any damage; none if Bytes are no fat binary.
std::vector<Image> imagesOf(std::string_view Bytes);

/// A view of bytes that must outlive it. All of it throws FormatError.
class FatBinary {
public:
  /// Reads the one that Bytes start with.
  explicit FatBinary(std::string_view Bytes);

  static bool isOne(std::string_view Bytes);
  /// Those that a linker has put one after another, perhaps with zeros between.
  static std::vector<FatBinary> allIn(std::string_view Bytes);

  [[nodiscard]] std::string_view bytes() const { return Whole; }
  [[nodiscard]] const std::vector<Image> &images() const { return Images; }
  /// Decompressed. It may end in padding.
  [[nodiscard]] std::string contentOf(size_t Index) const;

  /// With other contents for the images of these indices, compressed as the old
  /// ones were. The size changes by a multiple of 8, and is padded to AtLeast.
  [[nodiscard]] std::string
  with(const std::map<size_t, std::string_view> &Replaced,
       uint64_t AtLeast = 0) const;

private:
  std::string_view Whole;
  std::vector<Image> Images;
  /// For each image, its header and payload.
  std::vector<std::string_view> Entries;
};

} // namespace cf::cubin
