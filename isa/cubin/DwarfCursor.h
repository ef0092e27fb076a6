// Reads debug information that is to be changed in place, or copied in part.
// LLVM's readers do not say where in a section they found a value.

#pragma once

#include "isa/cubin/ElfFile.h"

#include "llvm/Support/LEB128.h"

namespace cf::cubin {

/// All of it throws FormatError.
class DwarfCursor {
public:
  explicit DwarfCursor(std::string_view Bytes) : All(Bytes) {}

  [[nodiscard]] bool isAtEnd() const { return Offset == All.size(); }
  [[nodiscard]] uint64_t offset() const { return Offset; }

  std::string_view take(uint64_t Length) {
    checkFormat(Length <= All.size() - Offset, Damage);
    Offset += Length;
    return All.substr(Offset - Length, Length);
  }
  template <typename T> T read() { return readAt<T>(take(sizeof(T)), 0); }
  std::string_view string() {
    const std::string_view Text = take(All.find('\0', Offset) - Offset);
    take(1);
    return Text;
  }
  uint64_t number() { return decode<uint64_t>(llvm::decodeULEB128); }
  int64_t signedNumber() { return decode<int64_t>(llvm::decodeSLEB128); }

private:
  static constexpr const char *Damage =
      "a cubin's debug information is damaged";

  template <typename T>
  T decode(T (*Decoder)(const uint8_t *, unsigned *, const uint8_t *,
                        const char **)) {
    const auto *Start = reinterpret_cast<const uint8_t *>(All.data());
    unsigned Length = 0;
    const char *Failure = nullptr;
    const T Value =
        Decoder(Start + Offset, &Length, Start + All.size(), &Failure);
    checkFormat(Failure == nullptr, Damage);
    Offset += Length;
    return Value;
  }

  std::string_view All;
  uint64_t Offset = 0;
};

} // namespace cf::cubin
