// The units that are loaded now, and every kernel that the program has used.

#pragma once

#include "runtime/core/Session.h"

#include <map>
#include <unordered_map>

namespace cf::runtime {

/// For one thread at a time. The members do what Session's of the same name do.
class KernelCatalog {
public:
  explicit KernelCatalog(const Settings &Config) : Config(Config) {}

  void registerUnit(const abi::UnitRecord &Unit);
  void unregisterUnit(const abi::UnitRecord &Unit);
  [[nodiscard]] bool everHadUnits() const { return EverHadUnits; }

  [[nodiscard]] std::string kernelName(const void *Handle) const;
  [[nodiscard]] std::vector<std::string> unitsWith(std::string_view Name) const;
  [[nodiscard]] std::vector<std::string> units() const;

  /// Throws FormatError.
  KnownKernel &loadKernel(std::string_view Encoded, std::string_view Name);
  const KnownKernel &foreignKernel(std::string_view Name);

private:
  using KernelsByName = std::map<std::string, KnownKernel, std::less<>>;

  struct DecodedListing {
    profile::Listing Listing;
    KernelsByName Kernels;
  };

  KnownKernel &addKernel(KernelsByName &Kernels, std::string_view Name);
  void findSite(KnownKernel &K) const;

  const Settings &Config;
  bool EverHadUnits = false;
  std::vector<const abi::UnitRecord *> Units;
  /// A template's kernel may be in several units, under one handle and name.
  std::unordered_multimap<const void *, const abi::KernelRecord *> ByHandle;
  std::unordered_multimap<std::string_view, const abi::UnitRecord *> ByName;
  /// By their encoded bytes.
  std::map<std::string, DecodedListing, std::less<>> Listings;
  KernelsByName Foreign;
};

} // namespace cf::runtime
