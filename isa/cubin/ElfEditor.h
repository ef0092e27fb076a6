// An ELF file whose sections can be changed: a cubin, or a file of the host.

#pragma once

#include "isa/cubin/ElfFile.h"

namespace cf::cubin {

/// Marks the .nv.merc sections, a second copy of the code from sm_100 on.
inline constexpr uint64_t MercuryFlag = 0x10000000;

class ElfEditor {
public:
  struct Section {
    /// Changing it does not rename the section.
    std::string Name;
    /// write() sets sh_offset, and sh_size if the section hasBytes.
    llvm::ELF::Elf64_Shdr Header;
    std::string Bytes;
  };

  /// Throws FormatError.
  explicit ElfEditor(std::string_view Bytes);

  llvm::ELF::Elf64_Ehdr Header;
  /// Their offsets and sizes refer to the file as it was read.
  std::vector<llvm::ELF::Elf64_Phdr> Segments;
  /// None may be removed or change places.
  std::vector<Section> Sections;

  /// The first of that name, or null. add() invalidates it.
  Section *find(std::string_view Name);

  /// For symbols and relocations. Throws FormatError.
  template <typename T> static std::vector<T> entries(const Section &S) {
    return readEntries<T>(S.Bytes);
  }
  template <typename T>
  static void setEntries(Section &S, const std::vector<T> &Entries) {
    S.Bytes = bytesOfEntries(Entries);
  }

  /// Returns the index of a new last section, which is in no segment. Throws
  /// FormatError if the file has no table of names.
  uint32_t add(std::string Name, llvm::ELF::Elf64_Shdr Header,
               std::string Bytes);

  /// With nothing changed, the bytes that were read. Otherwise what follows a
  /// longer or shorter section moves, and the segments with it; addresses stay.
  /// Sections that had the very same place go on sharing it, so a change to one
  /// is a change to all, unless they were changed in different ways.
  [[nodiscard]] std::string write() const;

private:
  std::string Original;
};

} // namespace cf::cubin
