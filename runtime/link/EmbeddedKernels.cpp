// A function leads to its module, which holds its listing, twins and collector
// under the names of abi/Abi.h.

#include "runtime/link/EmbeddedKernels.h"

#include "profile/format/ListingCodec.h"
#include "profile/model/Linking.h"
#include "rewrite/ptx/TwinWriter.h"
#include "runtime/gpu/driver/KernelLists.h"
#include "support/Errors.h"

#include <algorithm>
#include <cstring>

namespace cf::runtime::gpu {
namespace {

struct DeviceVariable {
  CUdeviceptr Address = 0;
  size_t Bytes = 0;
};

std::optional<DeviceVariable> findVariable(CUmodule Module,
                                           const std::string &Name) {
  DeviceVariable Found;
  if (driver().cuModuleGetGlobal(&Found.Address, &Found.Bytes, Module,
                                 Name.c_str()) != CUDA_SUCCESS)
    return std::nullopt;
  return Found;
}

/// The size of the unit's abi::VersionPrefix. 0 if another version built it.
size_t versionBytes(CUmodule Module, const std::string &Unit) {
  const auto Found = findVariable(
      Module, abi::VersionPrefix + std::to_string(abi::Version) + "_" + Unit);
  return Found ? Found->Bytes : 0;
}

class LoadedProgram final : public rewrite::ProgramAddresses {
public:
  LoadedProgram(const PrivateStream &Stream, CUfunction Kernel)
      : Stream(Stream) {
    driver().cuFuncGetModule.ignoringFailure(&Module, Kernel);
  }

  uint64_t wordOfTable(const std::string &Unit, uint32_t Word) override {
    std::vector<uint64_t> &Table = Tables[Unit];
    if (Table.empty()) {
      const auto [Address, Bytes] = find(abi::SymbolsPrefix + Unit);
      Table.resize(Bytes / sizeof(uint64_t));
      if (Stream.read(Table.data(), Address, std::span(Table).size_bytes()) !=
          CUDA_SUCCESS)
        Table.clear();
    }
    if (Word >= Table.size())
      throw rewrite::NoTwin("the addresses of its variables cannot be read");
    return Table[Word];
  }

  uint64_t managedVariable(const std::string &Name) override {
    return find(Name).Address;
  }

private:
  [[nodiscard]] DeviceVariable find(const std::string &Name) const {
    if (const auto Found = findVariable(Module, Name))
      return *Found;
    throw rewrite::NoTwin("its module lacks " + Name);
  }

  const PrivateStream &Stream;
  CUmodule Module = nullptr;
  std::map<std::string, std::vector<uint64_t>> Tables;
};

class EmbeddedKernels final : public KernelSource {
public:
  explicit EmbeddedKernels(const Context &Ctx)
      : Owner(Ctx.Owner), Stream(Ctx.Stream) {}

  KernelIdentity identify(CUfunction Function,
                          const std::string &Name) override;
  DeviceFunction loadCollector(const LoadedKernel &K) override {
    return DeviceFunction::load(K.Module, abi::CollectorPrefix + K.Unit);
  }
  DeviceFunction loadTwin(const LoadedKernel &K, const char *Prefix) override {
    return DeviceFunction::load(K.Module, Prefix + K.Unit + "_" + K.Known.Name);
  }
  bool hasRoomyTwin(const LoadedKernel &K, const char *Prefix) override;
  bool areYieldsRemoved(const LoadedKernel &K) override {
    return versionBytes(K.Module, K.Unit) == abi::VersionBytesWithoutYields;
  }
  std::shared_ptr<rewrite::ProgramAddresses>
  symbolsOf(const LoadedKernel &K) override {
    return std::make_shared<LoadedProgram>(Stream, K.Original.Handle);
  }

  bool isProgramModule(CUmodule Module) override {
    const std::scoped_lock Lock(Mutex);
    return UnitsOfModules.contains(Module);
  }
  void forgetProgramModules() override {
    const std::scoped_lock Lock(Mutex);
    std::erase_if(Listings, [this](const auto &Entry) {
      return !Entry.second || UnitsOfModules.contains(Entry.first.first);
    });
    UnitsOfModules.clear();
    RoomyTwins.clear();
  }
  void forgetAllModules() override {
    const std::scoped_lock Lock(Mutex);
    Listings.clear();
    UnitsOfModules.clear();
    RoomyTwins.clear();
  }

private:
  /// Null if the module lacks the unit, or it cannot be read.
  using ListingBytes = std::shared_ptr<const std::string>;

  ListingBytes listingIn(CUmodule Module, const std::string &Unit);
  /// The units of a module that the program loaded by itself, as from a cubin.
  std::vector<std::string> unitsIn(CUmodule Module);
  /// Joins the listings of the module's relocatable units, and tells each unit
  /// its place.
  ListingBytes link(CUmodule Module,
                    const std::vector<std::string> &Candidates);

  Session &Owner;
  const PrivateStream &Stream;
  /// Never held during a call to CUDA.
  std::mutex Mutex;
  /// By unit; the joined listing has no name.
  std::map<std::pair<CUmodule, std::string>, ListingBytes> Listings;
  std::map<CUmodule, std::vector<std::string>> UnitsOfModules;
  /// Their names.
  std::map<CUmodule, std::vector<std::string>> RoomyTwins;
};

bool EmbeddedKernels::hasRoomyTwin(const LoadedKernel &K, const char *Prefix) {
  std::unique_lock Lock(Mutex);
  if (!RoomyTwins.contains(K.Module)) {
    Lock.unlock();
    std::vector<std::string> Names;
    for (CUfunction Function : kernelsIn(K.Module))
      if (const char *Name = nullptr;
          driver().cuFuncGetName(&Name, Function) == CUDA_SUCCESS &&
          (std::string_view(Name).starts_with(abi::RoomyCountTwinPrefix) ||
           std::string_view(Name).starts_with(abi::RoomyTraceTwinPrefix)))
        Names.emplace_back(Name);
    Lock.lock();
    RoomyTwins[K.Module] = std::move(Names);
  }
  return std::ranges::count(RoomyTwins[K.Module],
                            Prefix + K.Unit + "_" + K.Known.Name) != 0;
}

EmbeddedKernels::ListingBytes
EmbeddedKernels::listingIn(CUmodule Module, const std::string &Unit) {
  const std::pair Key{Module, Unit};
  if (const std::scoped_lock Lock(Mutex); Listings.contains(Key))
    return Listings[Key];

  ListingBytes Listing;
  uint64_t Length = 0;
  if (const auto Found = findVariable(Module, abi::ListingPrefix + Unit);
      Found && Found->Bytes >= sizeof Length) {
    std::string Bytes(Found->Bytes, '\0');
    if (Stream.read(Bytes.data(), Found->Address, Found->Bytes) != CUDA_SUCCESS)
      return nullptr;
    std::memcpy(&Length, Bytes.data(), sizeof Length);
    Listing = std::make_shared<std::string>(Bytes, sizeof Length, Length);
  }
  const std::scoped_lock Lock(Mutex);
  return Listings[Key] = Listing;
}

std::vector<std::string> EmbeddedKernels::unitsIn(CUmodule Module) {
  if (const std::scoped_lock Lock(Mutex); UnitsOfModules.contains(Module))
    return UnitsOfModules[Module];

  // Each unit with kernels has a collector.
  const std::string_view Prefix = abi::CollectorPrefix;
  std::vector<std::string> Units;
  for (CUfunction Function : kernelsIn(Module))
    if (const char *Name = nullptr;
        driver().cuFuncGetName &&
        driver().cuFuncGetName(&Name, Function) == CUDA_SUCCESS &&
        std::string_view(Name).starts_with(Prefix))
      Units.emplace_back(Name + Prefix.size());
  std::erase_if(Units, [&](const std::string &Unit) {
    return versionBytes(Module, Unit) == 0;
  });
  std::ranges::sort(Units);
  const std::scoped_lock Lock(Mutex);
  return UnitsOfModules[Module] = Units;
}

EmbeddedKernels::ListingBytes
EmbeddedKernels::link(CUmodule Module,
                      const std::vector<std::string> &Candidates) try {
  const std::pair Key{Module, std::string()};
  if (const std::scoped_lock Lock(Mutex); Listings.contains(Key))
    return Listings[Key];

  std::vector<profile::Listing> Units;
  std::vector<CUdeviceptr> Links;
  for (const std::string &Unit : Candidates) {
    const auto Link = findVariable(Module, abi::LinkPrefix + Unit);
    if (!Link)
      continue;
    const ListingBytes Listing = listingIn(Module, Unit);
    if (!Listing)
      return nullptr;
    Units.push_back(profile::decodeListing(*Listing));
    Links.push_back(Link->Address);
  }
  Links.push_back(0);

  const auto [Joined, Shifts] = profile::joinListings(std::move(Units));
  for (size_t Index = 0; Index < Shifts.size(); ++Index) {
    const abi::UnitLink Link{Shifts[Index].Counters, Shifts[Index].TracePoints,
                             Links.front(), Links[Index + 1]};
    if (Stream.write(Links[Index], &Link, sizeof Link) != CUDA_SUCCESS)
      return nullptr;
  }
  auto Encoded = std::make_shared<std::string>(profile::encodeListing(Joined));
  const std::scoped_lock Lock(Mutex);
  return Listings[Key] = std::move(Encoded);
} catch (const FormatError &Error) {
  Owner.logOnce(LogLevel::Error, Error.what());
  return nullptr;
}

KernelIdentity EmbeddedKernels::identify(CUfunction Function,
                                         const std::string &Name) {
  const auto Load = [&](const ListingBytes &Listing) {
    return Listing ? Owner.loadKernel(*Listing, Name) : nullptr;
  };
  CUmodule Module = nullptr;
  if (!Function || driver().cuFuncGetModule(&Module, Function) != CUDA_SUCCESS)
    return {Owner.foreignKernel(Name), {}};

  for (const bool IsRegistered : {true, false}) {
    for (const std::string &Unit :
         IsRegistered ? Owner.unitsWith(Name) : unitsIn(Module)) {
      if (!IsRegistered && !DeviceFunction::load(Module, abi::CountTwinPrefix +
                                                             Unit + "_" + Name)
                                .Handle)
        continue;
      const KnownKernel *K = Load(listingIn(Module, Unit));
      if (K && profile::crossesUnits(*K->Listing, *K->Info))
        if (const ListingBytes Joined =
                link(Module, IsRegistered ? Owner.units() : unitsIn(Module)))
          K = Load(Joined);
      if (K)
        return {*K, Unit};
    }
  }
  return {Owner.foreignKernel(Name), {}};
}

} // namespace

std::unique_ptr<KernelSource> makeEmbeddedKernels(const Context &Ctx) {
  return std::make_unique<EmbeddedKernels>(Ctx);
}

} // namespace cf::runtime::gpu
