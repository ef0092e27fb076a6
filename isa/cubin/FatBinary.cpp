// LLVM has no reader of this format.

#include "isa/cubin/FatBinary.h"

#include "isa/cubin/ElfFile.h"
#include "isa/cubin/ImageCompression.h"

#include "llvm/ADT/StringRef.h"

namespace cf::cubin {
namespace {

struct FatBinaryHeader {
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderSize;
  uint64_t Size;
};
constexpr uint32_t FatBinaryMagic = 0xBA55ED50;

struct ImageHeader {
  uint16_t Kind;
  uint16_t Version;
  uint32_t HeaderSize;
  /// Of the payload, with its padding.
  uint64_t Size;
  uint32_t PackedSize;
  uint32_t Unused[2];
  uint32_t Architecture;
  uint64_t Name;
  uint64_t Flags;
};
/// In the header of a compressed image, which is that much longer.
constexpr uint64_t PlainSizeOffset = 56;
constexpr uint16_t PtxKind = 1;
constexpr uint16_t MachineCodeKind = 2;
constexpr uint64_t Lz4Flag = 1 << 13;
constexpr uint64_t ZstdFlag = 1 << 15;
constexpr uint64_t SpecificFlag = 1 << 20;
constexpr uint64_t FamilyFlag = 1 << 21;

/// All zero if the bytes run out.
template <typename T> T headerOf(std::string_view Bytes) {
  return Bytes.size() >= sizeof(T) ? readAt<T>(Bytes, 0) : T{};
}

void requireWhole(bool Holds) {
  checkFormat(Holds, "a fat binary is cut off or damaged");
}

Compression compressionOf(const ImageHeader &Header) {
  return Header.Flags & ZstdFlag  ? Compression::Zstd
         : Header.Flags & Lz4Flag ? Compression::Lz4
                                  : Compression::None;
}

Image describe(const ImageHeader &Header) {
  return {Header.Kind == MachineCodeKind, Header.Architecture,
          Header.Flags & SpecificFlag ? 'a'
          : Header.Flags & FamilyFlag ? 'f'
                                      : '\0',
          Header.Kind == PtxKind, compressionOf(Header) != Compression::None};
}

/// Pads an entry, and states its size.
void resizeEntry(std::string &Entry, uint64_t Size) {
  auto Header = headerOf<ImageHeader>(Entry);
  Entry.resize(Size);
  Header.Size = Size - Header.HeaderSize;
  writeAt(Entry, 0, Header);
}

std::string entryWith(std::string_view Old, std::string_view Content) {
  auto Header = headerOf<ImageHeader>(Old);
  const std::string Payload = pack(Content, compressionOf(Header));
  std::string Entry = std::string(Old.substr(0, Header.HeaderSize)) + Payload;
  if (compressionOf(Header) != Compression::None) {
    Header.PackedSize = Payload.size();
    writeAt(Entry, 0, Header);
    writeAt<uint64_t>(Entry, PlainSizeOffset, Content.size());
  }
  resizeEntry(Entry, Entry.size() + (Old.size() - Entry.size()) % 8);
  return Entry;
}

} // namespace

std::vector<Image> imagesOf(std::string_view Bytes) {
  std::vector<Image> Images;
  const auto Whole = headerOf<FatBinaryHeader>(Bytes);
  if (Whole.Magic != FatBinaryMagic)
    return Images;
  for (auto Rest = llvm::StringRef(Bytes).substr(Whole.HeaderSize, Whole.Size);
       ;) {
    const auto Next = headerOf<ImageHeader>(Rest);
    if (Next.HeaderSize < sizeof Next)
      return Images;
    Images.push_back(describe(Next));
    Rest = Rest.substr(Next.HeaderSize).substr(Next.Size);
  }
}

bool FatBinary::isOne(std::string_view Bytes) {
  return headerOf<uint32_t>(Bytes) == FatBinaryMagic;
}

FatBinary::FatBinary(std::string_view Bytes) {
  const auto Cut = [](std::string_view From, const auto &Header) {
    requireWhole(Header.HeaderSize >= sizeof Header &&
                 Header.HeaderSize <= From.size() &&
                 Header.Size <= From.size() - Header.HeaderSize);
    return From.substr(0, Header.HeaderSize + Header.Size);
  };
  const auto Header = headerOf<FatBinaryHeader>(Bytes);
  requireWhole(Header.Magic == FatBinaryMagic);
  Whole = Cut(Bytes, Header);
  for (auto Rest = Whole.substr(Header.HeaderSize); !Rest.empty();
       Rest.remove_prefix(Entries.back().size())) {
    const auto Next = headerOf<ImageHeader>(Rest);
    Entries.push_back(Cut(Rest, Next));
    Images.push_back(describe(Next));
    if (Images.back().IsCompressed)
      requireWhole(Next.HeaderSize >= PlainSizeOffset + sizeof(uint64_t) &&
                   Next.PackedSize <= Next.Size);
  }
}

std::vector<FatBinary> FatBinary::allIn(std::string_view Bytes) {
  std::vector<FatBinary> All;
  for (size_t At = 0; (At = Bytes.find_first_not_of('\0', At)) != Bytes.npos;)
    At += All.emplace_back(Bytes.substr(At)).bytes().size();
  return All;
}

std::string FatBinary::contentOf(size_t Index) const {
  const std::string_view Entry = Entries.at(Index);
  const auto Header = headerOf<ImageHeader>(Entry);
  if (!Images[Index].IsCompressed)
    return unpack(Entry.substr(Header.HeaderSize), Compression::None, 0);
  return unpack(Entry.substr(Header.HeaderSize, Header.PackedSize),
                compressionOf(Header),
                readAt<uint64_t>(Entry, PlainSizeOffset));
}

std::string FatBinary::with(const std::map<size_t, std::string_view> &Replaced,
                            uint64_t AtLeast) const {
  std::map<size_t, std::string> New;
  uint64_t Size = Whole.size();
  for (const auto &[Index, Content] : Replaced) {
    New[Index] = entryWith(Entries.at(Index), Content);
    Size += New[Index].size() - Entries[Index].size();
  }
  // Inside an image, where no reader takes it for the end of the list.
  if (Size < AtLeast && !New.empty()) {
    std::string &Last = New.rbegin()->second;
    resizeEntry(Last, Last.size() + AtLeast - Size);
  }

  auto Header = headerOf<FatBinaryHeader>(Whole);
  std::string Out(Whole.substr(0, Header.HeaderSize));
  for (size_t Index = 0; Index < Entries.size(); ++Index)
    Out += New.contains(Index) ? New[Index] : Entries[Index];
  Header.Size = Out.size() - Header.HeaderSize;
  writeAt(Out, 0, Header);
  return Out;
}

} // namespace cf::cubin
