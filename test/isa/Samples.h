// Small files, put together from their formats' descriptions.

#pragma once

#include "support/Errors.h"

#include "llvm/BinaryFormat/ELF.h"

#include <random>
#include <string>
#include <vector>

namespace cf::cubin::sample {

using namespace llvm::ELF;

std::string raw(const auto &...Values) {
  return (std::string(reinterpret_cast<const char *>(&Values), sizeof Values) +
          ...);
}

struct Part {
  std::string Name;
  std::string Bytes;
  uint32_t Type = SHT_PROGBITS;
  uint64_t Alignment = 8;
  uint64_t Flags = 0;
  uint32_t Link = 0;
};

/// The parts are sections 1 and up, from offset 64. Their names, the table of
/// sections and that of segments follow. An address is the same as its offset.
inline std::string elf(uint16_t Machine, uint16_t Type, std::vector<Part> Parts,
                       const std::vector<Elf64_Phdr> &Segments = {}) {
  Parts.push_back({".shstrtab", {'\0'}, SHT_STRTAB, 1});
  for (const Part &P : Parts)
    Parts.back().Bytes += P.Name + '\0';
  std::string File(sizeof(Elf64_Ehdr), '\0');
  std::string Table = raw(Elf64_Shdr{});
  uint32_t Name = 1;
  for (const Part &P : Parts) {
    File.append(-File.size() % P.Alignment, '\0');
    Table +=
        raw(Elf64_Shdr{Name, P.Type, P.Flags, Type == ET_DYN ? File.size() : 0,
                       File.size(), P.Bytes.size(), P.Link, 0, P.Alignment, 0});
    if (P.Type != SHT_NOBITS)
      File += P.Bytes;
    Name += P.Name.size() + 1;
  }
  File.append(-File.size() % 8, '\0');
  Elf64_Ehdr Header{};
  std::string_view("\177ELF\2\1\1").copy(reinterpret_cast<char *>(&Header), 7);
  Header.e_type = Type;
  Header.e_machine = Machine;
  Header.e_flags = 90;
  Header.e_shoff = File.size();
  Header.e_shentsize = sizeof(Elf64_Shdr);
  Header.e_shnum = Parts.size() + 1;
  Header.e_shstrndx = Parts.size();
  File += Table;
  Header.e_phoff = Segments.empty() ? 0 : File.size();
  Header.e_phentsize = sizeof(Elf64_Phdr);
  Header.e_phnum = Segments.size();
  for (const Elf64_Phdr &S : Segments)
    File += raw(S);
  return File.replace(0, sizeof Header, raw(Header));
}

inline std::string cubinOf(size_t CodeBytes) {
  return elf(EM_CUDA, ET_EXEC, {{".text.k", std::string(CodeBytes, 'k')}});
}

/// For sm_90. Kind 1 is PTX and 2 a cubin.
inline std::string image(uint16_t Kind, std::string Payload, uint64_t Flags = 0,
                         uint64_t PlainSize = 0) {
  const uint32_t PackedSize = PlainSize ? Payload.size() : 0;
  Payload.append(-Payload.size() % 8, '\0');
  return raw(Kind, uint16_t{0x101}, 64U, uint64_t{Payload.size()}, PackedSize,
             0U, 0U, 90U, uint64_t{0}, Flags, uint64_t{0}, PlainSize) +
         Payload;
}

/// A frame with one raw block, of 256 bytes or more.
inline std::string zstdImage(const std::string &Plain) {
  return image(2,
               raw(0xFD2FB528U, '\x60', uint16_t(Plain.size() - 256)) +
                   raw(Plain.size() << 3 | 1).substr(0, 3) + Plain,
               0x8000, Plain.size());
}

/// A block with only literals, 15 or more.
inline std::string lz4Image(const std::string &Plain) {
  const size_t More = Plain.size() - 15;
  return image(2,
               '\xf0' + std::string(More / 255, '\xff') +
                   static_cast<char>(More % 255) + Plain,
               0x2000, Plain.size());
}

inline std::string fatBinary(const std::string &Images) {
  return raw(0xBA55ED50U, uint16_t{1}, uint16_t{16}, uint64_t{Images.size()}) +
         Images;
}

/// Use may throw only FormatError. Returns how often it did.
size_t damageOften(const std::string &Whole, int Rounds, const auto &Use) {
  std::mt19937_64 Random(Whole.size());
  size_t Errors = 0;
  while (Rounds-- > 0) {
    std::string Bytes = Whole;
    for (uint64_t Count = 1 + Random() % 3; Count > 0; --Count) {
      const uint64_t Values[] = {0, ~uint64_t{0}, Random(), Random() % 16,
                                 Random() % Whole.size()};
      const size_t Width = size_t{1} << Random() % 4;
      const size_t At = Random() % (Whole.size() / Width) * Width;
      Bytes.replace(At, Width, raw(Values[Random() % 5]), 0, Width);
    }
    if (Random() % 16 == 0)
      Bytes.resize(Random() % Bytes.size());
    try {
      Use(Bytes);
    } catch (const FormatError &) {
      ++Errors;
    }
  }
  return Errors;
}

} // namespace cf::cubin::sample
