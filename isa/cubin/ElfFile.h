// The headers and sections of a 64-bit little-endian ELF file, for the GPU or
// the host, with every offset checked.

#pragma once

#include "support/Errors.h"

#include "llvm/BinaryFormat/ELF.h"

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace cf::cubin {

/// Throws FormatError if the bytes run out.
template <typename T> T readAt(std::string_view Bytes, uint64_t Offset) {
  checkFormat(Offset <= Bytes.size() && sizeof(T) <= Bytes.size() - Offset,
              "the file is cut off or damaged");
  T Value;
  std::memcpy(&Value, Bytes.data() + Offset, sizeof Value);
  return Value;
}

/// The place must be inside Bytes.
template <typename T>
void writeAt(std::string &Bytes, uint64_t Offset, const T &Value) {
  Bytes.replace(Offset, sizeof Value, reinterpret_cast<const char *>(&Value),
                sizeof Value);
}

/// Throws FormatError unless Table is a whole number of them.
template <typename T> std::vector<T> readEntries(std::string_view Table) {
  checkFormat(Table.size() % sizeof(T) == 0,
              "the file is damaged: a table ends within an entry");
  std::vector<T> Entries(Table.size() / sizeof(T));
  Table.copy(reinterpret_cast<char *>(Entries.data()), Table.size());
  return Entries;
}

template <typename T> std::string_view bytesOfEntries(const std::vector<T> &V) {
  return {reinterpret_cast<const char *>(V.data()), V.size() * sizeof(T)};
}

/// False for a section that has only a size, such as shared memory.
bool hasBytes(const llvm::ELF::Elf64_Ehdr &File,
              const llvm::ELF::Elf64_Shdr &Section);

/// A view of bytes that must outlive it.
struct ElfFile {
  struct Section {
    std::string_view Name;
    llvm::ELF::Elf64_Shdr Header;
    std::string_view Bytes;
  };

  /// Sections may overlap, and so may names. Together they may be this many
  /// times as long as the file, which keeps all work on them linear.
  static constexpr uint64_t MaxOverlap = 4;

  /// Throws FormatError.
  explicit ElfFile(std::string_view Bytes);

  /// Whether Bytes start as a file of this class and byte order does.
  static bool isOne(std::string_view Bytes);

  std::string_view Bytes;
  llvm::ELF::Elf64_Ehdr Header;
  std::vector<llvm::ELF::Elf64_Phdr> Segments;
  std::vector<Section> Sections;
  /// The section with the sections' names, or 0.
  uint32_t NamesIndex = 0;
  /// Where its last table or section ends.
  uint64_t End = sizeof Header;
};

} // namespace cf::cubin
