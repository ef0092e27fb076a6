#include "isa/cubin/Container.h"

#include "isa/cubin/Archive.h"
#include "isa/cubin/Cubin.h"
#include "isa/cubin/FatBinary.h"
#include "isa/cubin/HostFile.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <filesystem>
#include <optional>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

/// For each fat binary by its index, the new cubins by their images' indices.
using Changes = std::map<size_t, std::map<size_t, std::string_view>>;

/// The file itself, or a member of an archive.
struct Unit {
  std::string_view Bytes;
  size_t Member = 0;
  bool IsCubin = false;
  std::optional<ElfFile> Host = {};
  std::vector<FatBinary> FatBinaries = {};
  /// For each of those, its section in Host.
  std::vector<uint32_t> Sections = {};
};

void checkStart(std::string_view Bytes, uint64_t Size) {
  checkFormat(!Bytes.empty(), "the file is empty");
  if (!isElf(Bytes) && !FatBinary::isOne(Bytes) && !Archive::isOne(Bytes))
    throw NoGpuCode("the file holds no code for a GPU: it is no cubin, fat "
                    "binary, object, library or program");
  checkFormat(Size <= Container::MaxBytes,
              "the file passes the limit of 4 GiB");
}

bool hasNewFlags(const Elf64_Ehdr &Header) {
  return Header.e_ident[EI_ABIVERSION] >= ELFABIVERSION_CUDA_V2;
}

/// sm_90a is a flag up to CUDA 12, and since then an attribute.
bool isSpecific(const ElfFile &File) {
  if (File.Header.e_flags &
      (hasNewFlags(File.Header) ? EF_CUDA_ACCELERATORS
                                : EF_CUDA_ACCELERATORS_V1))
    return true;
  struct Attribute {
    uint8_t Format;
    uint8_t Kind;
    uint16_t Value;
  };
  constexpr uint8_t SizedFormat = 4;
  constexpr uint8_t AcceleratorKind = 9;
  for (const ElfFile::Section &S : File.Sections)
    for (uint64_t At = 0;
         S.Name == ".nv.compat" && At + sizeof(Attribute) <= S.Bytes.size();) {
      const auto A = readAt<Attribute>(S.Bytes, At);
      if (A.Kind == AcceleratorKind)
        return A.Value != 0;
      At += sizeof A + (A.Format == SizedFormat ? A.Value : 0);
    }
  return false;
}

/// Also checks its tables, and says that the damage is in a cubin.
ElfFile openCubin(std::string_view Bytes) {
  checkFormat(ElfFile::isOne(Bytes),
              "a cubin is no 64-bit ELF file, or is packed in an unknown way");
  try {
    return ElfFile(Bytes);
  } catch (const FormatError &) {
    throw FormatError("a cubin is cut off or damaged");
  }
}

uint32_t architectureOf(std::string_view Bytes) {
  const Elf64_Ehdr Header = openCubin(Bytes).Header;
  checkFormat(Header.e_machine == EM_CUDA, "a cubin holds no CUDA code");
  return (Header.e_flags >> (hasNewFlags(Header) ? 8 : 0)) & 0xff;
}

Unit readUnit(std::string_view Bytes) {
  Unit U{Bytes};
  if (FatBinary::isOne(Bytes)) {
    U.FatBinaries = FatBinary::allIn(Bytes);
  } else if (isElf(Bytes)) {
    const auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
    U.IsCubin = Header.e_machine == EM_CUDA;
    if (U.IsCubin || !ElfFile::isOne(Bytes))
      return U;
    for (const uint32_t Index : fatBinarySections(U.Host.emplace(Bytes)))
      for (FatBinary &F : FatBinary::allIn(U.Host->Sections[Index].Bytes)) {
        U.FatBinaries.push_back(std::move(F));
        U.Sections.push_back(Index);
      }
  }
  return U;
}

std::string unitWith(const Unit &U, const Changes &Changed) {
  if (U.IsCubin)
    return std::string(Changed.at(0).at(0))
        .append(U.Bytes.substr(ElfFile(U.Bytes).End));
  // Nothing has to move in a linked file if each keeps its size.
  const bool IsLinked = U.Host && U.Host->Header.e_type != ET_REL;
  std::map<uint32_t, Splice> Sections;
  for (const auto &[Index, Images] : Changed) {
    const FatBinary &F = U.FatBinaries[Index];
    const uint32_t Section = U.Host ? U.Sections[Index] : 0;
    Sections
        .try_emplace(Section,
                     U.Host ? U.Host->Sections[Section].Bytes : U.Bytes)
        .first->second.replace(F.bytes(),
                               F.with(Images, IsLinked ? F.bytes().size() : 0));
  }
  return U.Host ? withSections(*U.Host, Sections) : Sections.at(0).bytes();
}

} // namespace

struct Container::Contents {
  struct Place {
    size_t Unit = 0;
    size_t FatBinary = 0;
    size_t Image = 0;
  };

  void add(std::string_view Own, size_t Member, const std::string &Name);

  std::string Bytes;
  std::optional<Archive> Library;
  /// Those with code for a GPU.
  std::vector<Unit> Units;
  std::vector<Entry> Entries;
  std::vector<Place> Places;
  bool HasPtx = false;
};

void Container::Contents::add(std::string_view Own, size_t Member,
                              const std::string &Name) {
  Unit U = readUnit(Own);
  U.Member = Member;
  if (U.IsCubin) {
    Entries.push_back({architectureOf(Own),
                       isSpecific(openCubin(Own)) ? 'a' : '\0', false, Name});
    Places.push_back({Units.size()});
  }
  for (size_t Fat = 0; Fat < U.FatBinaries.size(); ++Fat) {
    const std::vector<Image> &Images = U.FatBinaries[Fat].images();
    for (size_t Index = 0; Index < Images.size(); ++Index) {
      const Image &I = Images[Index];
      HasPtx |= I.IsPtx;
      if (!I.IsMachineCode)
        continue;
      Entries.push_back({I.Architecture, I.Suffix, I.IsCompressed, Name});
      Places.push_back({Units.size(), Fat, Index});
    }
  }
  if (U.IsCubin || !U.FatBinaries.empty())
    Units.push_back(std::move(U));
}

Container::Container(std::string Bytes) {
  checkStart(Bytes, Bytes.size());
  const auto Read = std::make_shared<Contents>();
  Read->Bytes = std::move(Bytes);
  if (Archive::isOne(Read->Bytes)) {
    const auto &Members = Read->Library.emplace(Read->Bytes).members();
    for (size_t Index = 0; Index < Members.size(); ++Index) {
      const std::string Name(Members[Index].Name);
      try {
        Read->add(Members[Index].Bytes, Index, Name);
      } catch (const FormatError &Why) {
        throw FormatError("in its member " + printable(Name) + ", " +
                          Why.what());
      }
    }
  } else {
    Read->add(Read->Bytes, 0, "");
  }
  if (Read->Units.empty())
    throw NoGpuCode("the file holds no code for a GPU");
  File = Read;
}

Container Container::read(const std::string &Path) {
  std::error_code NoSize;
  const uint64_t Size = std::filesystem::file_size(Path, NoSize);
  checkStart(readFile(Path, 8), NoSize ? 0 : Size);
  checkFormat(!NoSize, "the file is a pipe or a device");
  return Container(readFile(Path, MaxBytes + 1));
}

const std::vector<Container::Entry> &Container::cubins() const {
  return File->Entries;
}

bool Container::hasPtx() const { return File->HasPtx; }

std::string Container::cubin(size_t Index) const {
  const Contents::Place &P = File->Places.at(Index);
  const Unit &U = File->Units[P.Unit];
  std::string Bytes = U.IsCubin ? std::string(U.Bytes)
                                : U.FatBinaries[P.FatBinary].contentOf(P.Image);
  // As cuobjdump does, leave out what follows the last table.
  Bytes.resize(openCubin(Bytes).End);
  return Bytes;
}

std::string
Container::with(const std::map<size_t, std::string> &Replaced) const {
  std::map<size_t, Changes> ByUnit;
  for (const auto &[Index, New] : Replaced) {
    const std::string Old = cubin(Index);
    if (New == Old)
      continue;
    if (const uint32_t Given = architectureOf(New),
        Wanted = architectureOf(Old);
        Given != Wanted)
      throw FormatError("a cubin for sm_" + std::to_string(Given) +
                        " cannot replace one for sm_" + std::to_string(Wanted));
    const Contents::Place &P = File->Places[Index];
    ByUnit[P.Unit][P.FatBinary][P.Image] = New;
  }
  if (ByUnit.empty())
    return File->Bytes;

  std::map<size_t, std::string> Members;
  for (const auto &[Index, Changed] : ByUnit)
    Members[File->Units[Index].Member] = unitWith(File->Units[Index], Changed);
  std::string Out =
      File->Library ? File->Library->with(Members) : std::move(Members[0]);
  checkFormat(Out.size() <= MaxBytes, "the file would pass the limit of 4 GiB");
  return Out;
}

} // namespace cf::cubin
