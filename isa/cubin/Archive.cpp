// LLVM's writer would make the index and every header anew, so the sizes and
// offsets are changed where they stand. Its reader hides the index's place.

#include "isa/cubin/Archive.h"

#include "isa/cubin/ElfFile.h"
#include "isa/cubin/Splice.h"
#include "support/Strings.h"

#include "llvm/Support/Endian.h"

#include <limits>

namespace cf::cubin {
namespace {

constexpr std::string_view Magic = "!<arch>\n";
constexpr std::string_view ThinMagic = "!<thin>\n";
constexpr size_t HeaderBytes = 60;
constexpr size_t NameWidth = 16;
constexpr size_t SizeOffset = 48;
constexpr size_t SizeWidth = 10;
constexpr size_t MaxNameBytes = 4096;

void requireWhole(bool Holds) {
  checkFormat(Holds, "the archive is cut off or damaged");
}

uint64_t numberIn(std::string_view Field, uint64_t Most) {
  const std::optional<uint64_t> Number = parseCount(trim(Field));
  requireWhole(Number && *Number <= Most);
  return *Number;
}

/// GNU has a table of long names, and BSD puts one in front of the bytes.
void resolveName(Archive::Member &M, std::string_view LongNames) {
  if (M.Name.starts_with("#1/")) {
    const size_t Length =
        numberIn(M.Name.substr(3), std::min(M.Bytes.size(), MaxNameBytes));
    M.Name = M.Bytes.substr(0, Length);
    M.Name = M.Name.substr(0, M.Name.find('\0'));
    M.Bytes.remove_prefix(Length);
    return;
  }
  if (M.Name.starts_with('/')) {
    M.Name = LongNames.substr(numberIn(M.Name.substr(1), LongNames.size()),
                              MaxNameBytes);
    M.Name = M.Name.substr(0, M.Name.find('\n'));
  }
  if (M.Name.ends_with('/'))
    M.Name.remove_suffix(1);
}

/// GNU's index is a count and the offsets. BSD's is a size in bytes, and pairs
/// of a name and an offset.
template <typename Word>
void followInIndex(std::string_view Index, bool IsBsd, const Splice &Moves,
                   char *Out) {
  using namespace llvm::support::endian;
  const auto Order = IsBsd ? llvm::endianness::little : llvm::endianness::big;
  requireWhole(Index.size() >= sizeof(Word));
  const uint64_t Words =
      read<Word>(Index.data(), Order) / (IsBsd ? sizeof(Word) : 1);
  requireWhole(Words < Index.size() / sizeof(Word));
  const uint64_t Step = IsBsd ? 2 : 1;
  for (uint64_t At = Step; At <= Words; At += Step) {
    const uint64_t Offset =
        Moves.follow(read<Word>(Index.data() + At * sizeof(Word), Order));
    checkFormat(Offset <= std::numeric_limits<Word>::max(),
                "the archive would outgrow its index, which ends at 4 GiB");
    write<Word>(Out + At * sizeof(Word), Offset, Order);
  }
}

} // namespace

bool Archive::isOne(std::string_view Bytes) {
  return Bytes.starts_with(Magic) || Bytes.starts_with(ThinMagic);
}

Archive::Archive(std::string_view Bytes) : Bytes(Bytes) {
  checkFormat(!Bytes.starts_with(ThinMagic),
              "the file is a thin archive, which only names its objects: give "
              "one of those");
  requireWhole(Bytes.starts_with(Magic));
  std::string_view LongNames;
  for (std::string_view Rest = Bytes.substr(Magic.size()); !Rest.empty();) {
    requireWhole(Rest.size() >= HeaderBytes &&
                 Rest.substr(SizeOffset + SizeWidth).starts_with("`\n"));
    const uint64_t Size =
        numberIn(Rest.substr(SizeOffset, SizeWidth), Rest.size() - HeaderBytes);
    Member M{trim(Rest.substr(0, NameWidth)), Rest.substr(HeaderBytes, Size),
             Rest.substr(0, HeaderBytes + Size + Size % 2)};
    Rest.remove_prefix(M.Whole.size());
    if (M.Name == "//") {
      LongNames = M.Bytes;
      continue;
    }
    const bool IsGnuIndex = M.Name == "/" || M.Name == "/SYM64/";
    if (!IsGnuIndex)
      resolveName(M, LongNames);
    if (Members.empty() && (IsGnuIndex || M.Name.starts_with("__.SYMDEF")))
      Index = M;
    else
      Members.push_back(M);
  }
}

std::string Archive::with(const std::map<size_t, std::string> &Replaced) const {
  Splice Moves(Bytes);
  for (const auto &[Number, Content] : Replaced) {
    const Member &M = Members.at(Number);
    std::string New = std::string(M.Whole.data(), M.Bytes.data()) + Content;
    std::string Size = std::to_string(New.size() - HeaderBytes);
    checkFormat(Size.size() <= SizeWidth, "a member would outgrow its archive");
    Size.resize(SizeWidth, ' ');
    New.replace(SizeOffset, SizeWidth, Size);
    New.append(New.size() % 2, '\n');
    Moves.replace(M.Whole, New);
  }
  std::string Out = Moves.bytes();
  if (Index.Bytes.empty() || Moves.keepsPlaces())
    return Out;
  const auto Follow = Index.Name.find("64") == Index.Name.npos
                          ? followInIndex<uint32_t>
                          : followInIndex<uint64_t>;
  Follow(Index.Bytes, !Index.Name.starts_with('/'), Moves,
         Out.data() + (Index.Bytes.data() - Bytes.data()));
  return Out;
}

} // namespace cf::cubin
