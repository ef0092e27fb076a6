// A first address is stored as its distance from that of the same instruction's
// last request by the same warp of any CTA. In regular code those distances
// repeat, and leave zstd little to store.

#include "profile/format/AddressFile.h"

#include "support/Bytes.h"
#include "support/Compression.h"
#include "support/Descriptor.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cf::profile {
namespace {

constexpr std::string_view AddressMagic{"CFADDR\r\n\1\0\0\0", 12};
constexpr size_t MagicWithoutVersion = 8;
constexpr size_t ChunkHeaderBytes = 5;
constexpr size_t MaxChunkBytes = size_t{64} << 20;
constexpr size_t MaxChunkRequests = size_t{1} << 20;
constexpr char RequestChunk = 'R';
constexpr char PathChunk = 'P';

constexpr uint32_t SpaceShift = 2;
constexpr uint32_t PartialFlag = 16;
constexpr uint32_t ListFlag = 32;
constexpr uint32_t KindShift = 6;

uint64_t zigzag(uint64_t Signed) { return (Signed << 1) ^ -(Signed >> 63); }
uint64_t unzigzag(uint64_t Folded) { return (Folded >> 1) ^ -(Folded & 1); }

class LastAddresses {
public:
  uint64_t &of(const WarpRequest &R) {
    const uint32_t Site = (2 * R.Instruction) + (R.What != Access::Load);
    return Table[((32 * Site) + R.Warp) % Entries];
  }

private:
  static constexpr size_t Entries = size_t{1} << 14;
  std::vector<uint64_t> Table = std::vector<uint64_t>(Entries);
};

void appendChunk(std::string &Out, char Kind, std::string_view Plain) {
  const std::string Packed = compress(Plain, "a chunk", /*Level=*/1);
  const auto Length = static_cast<uint32_t>(Packed.size());
  Out += Kind;
  Out.append(reinterpret_cast<const char *>(&Length), sizeof Length);
  Out += Packed;
}

} // namespace

std::string addressFileHeader(bool HasMarks) {
  std::string Header(AddressMagic);
  Header[MagicWithoutVersion] = HasMarks ? 2 : 1;
  return Header;
}

uint32_t AddressEncoder::groupOf(uint64_t Cta) {
  uint32_t &Guess = Recent[Cta & (Recent.size() - 1)];
  if (Guess < Groups.size() && Groups[Guess].Cta == Cta)
    return Guess;
  const auto [Entry, IsNew] = GroupOfCta.try_emplace(Cta, Groups.size());
  if (IsNew)
    Groups.push_back({Cta, 0, 0});
  return Guess = Entry->second;
}

void AddressEncoder::add(const WarpRequest &Request) {
  WarpRequest &Kept = Requests.emplace_back(Request);
  Kept.Cta = groupOf(Request.Cta);
  ++Groups[Kept.Cta].Count;
  Marks += Request.Is != WarpRequest::Request;
  if (!Request.List)
    return;
  const std::span Given(Request.List, Request.lanes());
  Kept.First = Given[0];
  const uint64_t Stride = Given.size() > 1 ? Given[1] - Given[0] : 0;
  if (std::ranges::adjacent_find(Given, [Stride](uint64_t A, uint64_t B) {
        return B - A != Stride;
      }) == Given.end()) {
    Kept.List = nullptr;
    Kept.Stride = Stride;
  } else {
    Kept.Stride = Lists.size();
    Lists.insert(Lists.end(), Given.begin(), Given.end());
  }
}

std::string_view AddressEncoder::encodeRequests() {
  std::vector<CtaGroup *> Sorted;
  Sorted.reserve(Groups.size());
  for (CtaGroup &Group : Groups)
    Sorted.push_back(&Group);
  std::ranges::sort(Sorted, {}, &CtaGroup::Cta);
  uint32_t End = 0;
  for (CtaGroup *Group : Sorted)
    Group->Start = End += Group->Count;
  Order.resize(Requests.size());
  for (uint32_t Index = Requests.size(); Index-- > 0;)
    Order[--Groups[Requests[Index].Cta].Start] = Index;

  // ByteWriter's encoding, without its checks for room.
  constexpr size_t MostBytesOfNumber = 10;
  constexpr size_t MostBytesOfRequest = 64;
  Plain.resize(std::max(Plain.size(), (MostBytesOfRequest * Requests.size()) +
                                          (MostBytesOfNumber * Lists.size())));
  char *At = Plain.data();
  const auto Put = [&At](uint64_t Number) {
    for (; Number >= 0x80; Number >>= 7)
      *At++ = static_cast<char>(Number | 0x80);
    *At++ = static_cast<char>(Number);
  };

  LastAddresses Last;
  uint64_t LastCta = 0;
  Put(Groups.size());
  for (const CtaGroup *Group : Sorted) {
    Put(Group->Cta - std::exchange(LastCta, Group->Cta));
    Put(Group->Count);
    for (const uint32_t Index :
         std::span(Order).subspan(Group->Start, Group->Count)) {
      const WarpRequest R = Requests[Index];
      const bool IsPartial = R.Mask != ~uint32_t{0};
      Put(R.Warp);
      Put(R.Instruction);
      Put(static_cast<uint32_t>(R.What) |
          static_cast<uint32_t>(R.Space) << SpaceShift |
          (IsPartial ? PartialFlag : 0) | (R.List ? ListFlag : 0) |
          R.Is << KindShift);
      if (R.Is == WarpRequest::Request)
        Put(R.Width);
      if (IsPartial)
        Put(R.Mask);
      if (R.Is != WarpRequest::Request)
        continue;
      Put(zigzag(R.First - std::exchange(Last.of(R), R.First)));
      if (!R.List)
        Put(zigzag(R.Stride));
      else
        for (uint32_t Rank = 1, Lanes = R.lanes(); Rank < Lanes; ++Rank)
          Put(zigzag(Lists[R.Stride + Rank] - Lists[R.Stride + Rank - 1]));
    }
  }
  return {Plain.data(), At};
}

AddressChunks AddressEncoder::take() {
  AddressChunks Result{{}, Requests.size() - std::exchange(Marks, 0)};
  if (!Requests.empty())
    appendChunk(Result.Bytes, RequestChunk, encodeRequests());
  if (!Path.empty()) {
    std::string Points;
    ByteWriter{Points}(Path, PathLanes);
    appendChunk(Result.Bytes, PathChunk, Points);
  }
  Requests.clear();
  Groups.clear();
  GroupOfCta.clear();
  Lists.clear();
  Path.clear();
  PathLanes.clear();
  return Result;
}

AddressReader::AddressReader(std::string GivenPath, bool WantsMarks)
    : Path(std::move(GivenPath)),
      In(std::fopen(Path.c_str(), "rbe"), std::fclose), WantsMarks(WantsMarks) {
  if (!In)
    throwFileError("read", Path);
  if (!read(AddressMagic.size()) ||
      !Packed.starts_with(AddressMagic.substr(0, MagicWithoutVersion)))
    throw FormatError(Path + " is not a file of addresses");
  if (Packed != addressFileHeader() && Packed != addressFileHeader(true))
    throw FormatError(Path + " needs a newer Counterflow");
}

/// Returns whether there were that many.
bool AddressReader::read(size_t Bytes) {
  Packed.resize(Bytes);
  Packed.resize(std::fread(Packed.data(), 1, Bytes, In.get()));
  if (std::ferror(In.get()))
    throwFileError("read", Path);
  Offset += Packed.size();
  return Packed.size() == Bytes;
}

bool AddressReader::readChunk(bool WantsRequests) {
  Requests.clear();
  Lists.clear();
  Points.clear();
  Lanes.clear();
  const uint64_t Start = Offset;
  try {
    const bool HasHeader = read(ChunkHeaderBytes);
    if (Packed.empty())
      return false;
    checkFormat(HasHeader, "it is cut off");
    const char Kind = Packed[0];
    uint32_t Length = 0;
    std::memcpy(&Length, &Packed[1], sizeof Length);
    checkFormat(Length <= MaxChunkBytes, "a chunk passes the limit of 64 MiB");
    checkFormat(read(Length), "it is cut off");
    if (WantsRequests || Kind != RequestChunk)
      decodeChunk(Kind);
    return true;
  } catch (const FormatError &Error) {
    throw FormatError(Path + " is damaged at byte " + std::to_string(Start) +
                      ": " + Error.what());
  }
}

void AddressReader::decodeChunk(char Kind) {
  const PlainBytes Plain = decompress(Packed, "a chunk", MaxChunkBytes);
  ByteReader Fields(Plain.view());
  if (Kind == PathChunk) {
    Fields(Points);
    Fields.optional(Lanes); // Counterflow 0.1 stored none.
    Lanes.resize(Points.size(), ~uint32_t{0});
    return;
  }
  checkFormat(Kind == RequestChunk, "a chunk is of an unknown kind");

  // Each listed address takes a byte at least, so the lists never move.
  Lists.reserve(Plain.Size);
  LastAddresses Last;
  uint64_t Cta = 0;
  for (uint64_t Ctas = Fields.take<uint64_t>(); Ctas != 0; --Ctas) {
    const uint64_t Step = Fields.take<uint64_t>();
    checkFormat(Requests.empty() || Cta + Step > Cta,
                "its CTAs are out of order");
    Cta += Step;
    for (uint64_t Left = Fields.take<uint64_t>(); Left != 0; --Left) {
      checkFormat(Requests.size() < MaxChunkRequests,
                  "a chunk has too many requests");
      WarpRequest &R = Requests.emplace_back();
      uint8_t Flags = 0;
      Fields(R.Warp, R.Instruction, Flags);
      R.Is = static_cast<WarpRequest::Kind>(Flags >> KindShift);
      checkFormat(R.Is <= WarpRequest::Last, "a mark is of an unknown kind");
      if (R.Is == WarpRequest::Request)
        Fields(R.Width);
      R.Cta = Cta;
      R.What = static_cast<Access>(Flags % 4);
      R.Space = static_cast<MemorySpace>((Flags >> SpaceShift) % 4);
      R.Mask = ~uint32_t{0};
      if (Flags & PartialFlag)
        Fields(R.Mask);
      checkFormat(R.Mask != 0, "a request has no lanes");
      if (R.Is != WarpRequest::Request) {
        if (!WantsMarks)
          Requests.pop_back();
        continue;
      }
      R.First = Last.of(R) += unzigzag(Fields.take<uint64_t>());
      if (!(Flags & ListFlag)) {
        R.Stride = unzigzag(Fields.take<uint64_t>());
        continue;
      }
      R.List = &Lists.emplace_back(R.First);
      for (uint32_t Rank = 1, End = R.lanes(); Rank < End; ++Rank)
        Lists.push_back(Lists.back() + unzigzag(Fields.take<uint64_t>()));
    }
  }
}

} // namespace cf::profile
