// Indexes units as they come and go, and decodes each listing once.

#include "runtime/core/KernelCatalog.h"

#include "profile/format/ListingCodec.h"
#include "profile/model/Linking.h"
#include "support/Errors.h"

#include <algorithm>
#include <cstdlib>
#include <cxxabi.h>

namespace cf::runtime {

/// libstdc++'s demangler is in every program anyway. That of support/Demangle.h
/// would add 170 KB.
static std::string demangle(const std::string &Name) {
  // The demangler would read a C name such as `f` as a type.
  const std::unique_ptr<char, decltype(&std::free)> Text(
      Name.starts_with("_Z")
          ? ::abi::__cxa_demangle(Name.c_str(), nullptr, nullptr, nullptr)
          : nullptr,
      std::free);
  return Text ? Text.get() : Name;
}

bool KnownKernel::hasInstruction(
    bool (*Test)(const profile::Instruction &)) const {
  for (const uint32_t F : Info->Functions)
    for (const profile::Block &B : Listing->Functions[F].Blocks)
      if (std::ranges::any_of(B.Instructions, Test))
        return true;
  return false;
}

template <typename Map>
static void eraseEntry(Map &Entries, typename Map::key_type Key,
                       typename Map::mapped_type Value) {
  const auto [First, End] = Entries.equal_range(Key);
  const auto Entry = std::find_if(
      First, End, [Value](const auto &E) { return E.second == Value; });
  if (Entry != End)
    Entries.erase(Entry);
}

void KernelCatalog::registerUnit(const abi::UnitRecord &Unit) {
  EverHadUnits = true;
  Units.push_back(&Unit);
  for (const abi::KernelRecord &K : std::span(Unit.Kernels, Unit.KernelCount)) {
    ByHandle.emplace(K.Handle, &K);
    ByName.emplace(K.Name, &Unit);
  }
}

void KernelCatalog::unregisterUnit(const abi::UnitRecord &Unit) {
  std::erase(Units, &Unit);
  for (const abi::KernelRecord &K : std::span(Unit.Kernels, Unit.KernelCount)) {
    eraseEntry(ByHandle, K.Handle, &K);
    eraseEntry(ByName, K.Name, &Unit);
  }
}

std::string KernelCatalog::kernelName(const void *Handle) const {
  const auto Entry = ByHandle.find(Handle);
  return Entry == ByHandle.end() ? "" : Entry->second->Name;
}

std::vector<std::string> KernelCatalog::unitsWith(std::string_view Name) const {
  std::vector<std::string> Ids;
  for (auto [Entry, End] = ByName.equal_range(Name); Entry != End; ++Entry)
    Ids.emplace_back(Entry->second->Id);
  std::ranges::sort(Ids);
  return Ids;
}

std::vector<std::string> KernelCatalog::units() const {
  std::vector<std::string> Ids;
  Ids.reserve(Units.size());
  for (const abi::UnitRecord *Unit : Units)
    Ids.emplace_back(Unit->Id);
  std::ranges::sort(Ids);
  Ids.erase(std::unique(Ids.begin(), Ids.end()), Ids.end());
  return Ids;
}

KnownKernel &KernelCatalog::addKernel(KernelsByName &Kernels,
                                      std::string_view Name) {
  KnownKernel &K = Kernels[std::string(Name)];
  K.Name = Name;
  K.Demangled = demangle(K.Name);
  K.MatchesFilter = Config.selectsKernel(K.Demangled);
  return K;
}

void KernelCatalog::findSite(KnownKernel &K) const {
  const abi::KernelRecord *Site = nullptr;
  for (auto [Entry, End] = ByName.equal_range(K.Name); Entry != End; ++Entry) {
    const abi::UnitRecord &Unit = *Entry->second;
    const abi::KernelRecord *Own = std::find_if(
        Unit.Kernels, Unit.Kernels + Unit.KernelCount,
        [&K](const abi::KernelRecord &R) { return K.Name == R.Name; });
    if (Site && (Site->SiteLine != Own->SiteLine ||
                 std::string_view(Site->SiteFile) != Own->SiteFile))
      return;
    Site = Own;
  }
  if (Site) {
    K.SiteFile = Site->SiteFile;
    K.SiteLine = Site->SiteLine;
  }
}

KnownKernel &KernelCatalog::loadKernel(std::string_view Encoded,
                                       std::string_view Name) {
  auto Entry = Listings.find(Encoded);
  if (Entry == Listings.end())
    Entry = Listings
                .emplace(Encoded,
                         DecodedListing{profile::decodeListing(Encoded), {}})
                .first;
  auto &[Listing, Kernels] = Entry->second;
  if (const auto Known = Kernels.find(Name); Known != Kernels.end())
    return Known->second;

  const auto Info =
      std::ranges::find(Listing.Kernels, Name, &profile::Kernel::Name);
  if (Info == Listing.Kernels.end())
    throw FormatError("the listing of " + Listing.Unit + " lacks it");
  if (Info->Refusal.empty() && profile::crossesUnits(Listing, *Info))
    Info->Refusal =
        "it calls into other files, whose listings could not be joined";
  KnownKernel &K = addKernel(Kernels, Name);
  findSite(K);
  K.Listing = &Listing;
  K.Info = &*Info;
  K.EncodedListing = Entry->first;
  K.Selected = Config.Counts && K.MatchesFilter && Info->Refusal.empty();
  return K;
}

const KnownKernel &KernelCatalog::foreignKernel(std::string_view Name) {
  const auto Known = Foreign.find(Name);
  return Known != Foreign.end() ? Known->second : addKernel(Foreign, Name);
}

} // namespace cf::runtime
