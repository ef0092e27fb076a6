// Reads a file's program headers and dynamic section, and no file on disk.

#include "runtime/link/LoadedFile.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace cf::runtime::gpu {

static bool holdsAddressOfSymbol(const Elf64_Rela &Relocation) {
  const uint64_t Type = ELF64_R_TYPE(Relocation.r_info);
  return Type == R_X86_64_JUMP_SLOT || Type == R_X86_64_GLOB_DAT ||
         Type == R_AARCH64_JUMP_SLOT || Type == R_AARCH64_GLOB_DAT ||
         ((Type == R_X86_64_64 || Type == R_AARCH64_ABS64) &&
          Relocation.r_addend == 0);
}

/// Loaders of CUDA's driver keep its functions in variables of the same names.
static bool isImportedFunction(const Elf64_Sym &Symbol) {
  return Symbol.st_shndx == SHN_UNDEF &&
         ELF64_ST_TYPE(Symbol.st_info) != STT_OBJECT;
}

void LoadedFile::forEach(FunctionRef<void, const LoadedFile &> Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Given) {
        (*static_cast<decltype(Visit) *>(Given))(LoadedFile(*Info));
        return 0;
      },
      &Visit);
}

uint64_t LoadedFile::changes() {
  uint64_t Count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Into) {
        *static_cast<uint64_t *>(Into) = Info->dlpi_adds + Info->dlpi_subs;
        return 1;
      },
      &Count);
  return Count;
}

std::optional<LoadedFile> LoadedFile::holding(const void *Address) {
  std::optional<LoadedFile> Found;
  forEach([&](const LoadedFile &File) {
    if (File.holds(Address))
      Found = File;
  });
  return Found;
}

const Elf64_Phdr *LoadedFile::segmentOf(const void *Address) const {
  const uintptr_t Offset = reinterpret_cast<uintptr_t>(Address) - Base;
  for (const Elf64_Phdr &S : Segments)
    if (S.p_type == PT_LOAD && Offset - S.p_vaddr < S.p_memsz)
      return &S;
  return nullptr;
}

bool LoadedFile::holds(const void *Address) const {
  return segmentOf(Address) != nullptr;
}

bool LoadedFile::holdsConstant(const void *Address) const {
  const Elf64_Phdr *S = segmentOf(Address);
  return S && (S->p_flags & PF_W) == 0;
}

std::span<const Elf64_Dyn> LoadedFile::dynamicEntries() const {
  for (const Elf64_Phdr &S : Segments) {
    if (S.p_type != PT_DYNAMIC)
      continue;
    const auto *First = reinterpret_cast<const Elf64_Dyn *>(Base + S.p_vaddr);
    size_t Count = 0;
    while (First[Count].d_tag != DT_NULL)
      ++Count;
    return {First, Count};
  }
  return {};
}

uint64_t LoadedFile::entry(int64_t Tag) const {
  for (const Elf64_Dyn &D : dynamicEntries())
    if (D.d_tag == Tag)
      return D.d_un.d_val;
  return 0;
}

/// glibc has added the base to these entries; other loaders have not.
template <typename T> const T *LoadedFile::table(int64_t Tag) const {
  const auto *Table = reinterpret_cast<const T *>(entry(Tag));
  return holds(Table) ? Table : reinterpret_cast<const T *>(Base + entry(Tag));
}

bool LoadedFile::needs(std::string_view Library) const {
  const auto *Names = table<char>(DT_STRTAB);
  return std::ranges::any_of(dynamicEntries(), [&](const Elf64_Dyn &D) {
    return D.d_tag == DT_NEEDED && Names + D.d_un.d_val == Library;
  });
}

bool LoadedFile::hasText(std::string_view Text) const {
  return std::ranges::any_of(Segments, [&](const Elf64_Phdr &S) {
    return S.p_type == PT_LOAD && (S.p_flags & (PF_R | PF_W)) == PF_R &&
           memmem(reinterpret_cast<const void *>(Base + S.p_vaddr), S.p_filesz,
                  Text.data(), Text.size());
  });
}

void LoadedFile::forEachImport(FunctionRef<void, const Import &> Visit) const {
  const auto *Symbols = table<Elf64_Sym>(DT_SYMTAB);
  const auto *Names = table<char>(DT_STRTAB);
  for (const auto &[Start, Size] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)})
    for (const Elf64_Rela &R :
         std::span(table<Elf64_Rela>(Start), entry(Size) / sizeof(Elf64_Rela)))
      if (holdsAddressOfSymbol(R))
        if (const Elf64_Sym &Symbol = Symbols[ELF64_R_SYM(R.r_info)];
            isImportedFunction(Symbol))
          Visit({Names + Symbol.st_name,
                 reinterpret_cast<void **>(Base + R.r_offset)});
}

bool LoadedFile::redirect(const Import &I, void *Function) const {
  const uintptr_t PageSize = getpagesize();
  const auto Slot = reinterpret_cast<uintptr_t>(I.Slot);
  const uintptr_t Page = Slot & -PageSize;
  bool IsData = false;
  bool IsProtected = false;
  for (const Elf64_Phdr &S : Segments) {
    const uintptr_t Start = Base + S.p_vaddr;
    if (S.p_type == PT_LOAD && Slot - Start < S.p_memsz)
      IsData = (S.p_flags & PF_W) != 0;
    // The loader protects the whole pages of this segment.
    if (S.p_type == PT_GNU_RELRO)
      IsProtected =
          Page >= (Start & -PageSize) && Page + PageSize <= Start + S.p_memsz;
  }
  const auto Protect = [&](int Access) {
    return !IsProtected ||
           mprotect(reinterpret_cast<void *>(Page), PageSize, Access) == 0;
  };
  if (!IsData || !Protect(PROT_READ | PROT_WRITE))
    return false;
  *I.Slot = Function;
  return Protect(PROT_READ);
}

} // namespace cf::runtime::gpu
