#include "rewrite/cubin/StaleTwins.h"

#include "abi/Abi.h"
#include "profile/format/ListingCodec.h"

#include "llvm/Support/MathExtras.h"

namespace cf::rewrite {
namespace {

bool isListing(const cubin::CubinEditor &File, uint32_t Symbol) {
  const auto &S = File.Symbols[Symbol];
  return File.nameOf(Symbol).starts_with(abi::ListingPrefix) &&
         S.st_size > sizeof(uint64_t) && S.st_shndx < File.Elf.Sections.size();
}

} // namespace

bool hasListing(const cubin::CubinEditor &File) {
  for (uint32_t Symbol = 0; Symbol < File.Symbols.size(); ++Symbol)
    if (isListing(File, Symbol))
      return true;
  return false;
}

std::set<std::string> retireTwins(cubin::CubinEditor &File,
                                  const std::set<std::string> &Kernels) {
  std::set<std::string> Retired;
  for (uint32_t Symbol = 0; Symbol < File.Symbols.size(); ++Symbol) {
    if (!isListing(File, Symbol))
      continue;
    llvm::ELF::Elf64_Sym &S = File.Symbols[Symbol];
    std::string &Data = File.Elf.Sections[S.st_shndx].Bytes;
    const auto Length = cubin::readAt<uint64_t>(Data, S.st_value);
    profile::Listing Unit = profile::decodeListing(
        std::string_view(Data).substr(S.st_value + sizeof Length, Length));
    bool HasChanged = false;
    for (profile::Kernel &K : Unit.Kernels)
      if (Kernels.contains(K.Name) && K.Refusal.empty()) {
        K.Refusal = "its machine code was edited after the build";
        Retired.insert(K.Name);
        HasChanged = true;
      }
    if (!HasChanged)
      continue;
    // It is longer now, so it goes behind the other variables.
    const std::string Encoded = profile::encodeListing(Unit);
    S.st_value = llvm::alignTo(Data.size(), sizeof Length);
    S.st_size = sizeof Length + Encoded.size();
    Data.resize(S.st_value + sizeof Length);
    cubin::writeAt<uint64_t>(Data, S.st_value, Encoded.size());
    Data += Encoded;
  }
  return Retired;
}

} // namespace cf::rewrite
