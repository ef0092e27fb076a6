#include "report/model/ProgramCode.h"

#include "abi/Abi.h"
#include "profile/format/ListingCodec.h"
#include "support/Descriptor.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fstream>
#include <set>

namespace cf::report {
namespace {

/// The newest cubin that the profile's device can run comes first.
void sortForDevice(std::vector<std::shared_ptr<CubinFile>> &Cubins,
                   const Profile &P) {
  uint32_t Device = UINT32_MAX;
  if (!P.Runs.empty() && !P.Runs.front().Devices.empty())
    Device = P.Runs.front().Devices.front().ComputeCapability;
  std::ranges::sort(Cubins, {}, [Device](const auto &File) {
    return Device - File->elf().architecture();
  });
}

} // namespace

void withFile(const std::string &Program,
              const std::function<void(const cubin::Container &)> &Use) {
  std::ifstream In(Program, std::ios::binary);
  if (!In || In.ignore().bad())
    throwFileError("read", Program);
  if (In.gcount() == 0)
    throw Error(Program + " is empty");
  try {
    Use(cubin::Container::read(Program));
  } catch (const cubin::NoGpuCode &) {
    throw Error(Program + " holds no machine code for a GPU: it was built "
                          "with --cf-cpu, or is no CUDA program");
  } catch (const FormatError &Why) {
    throw FormatError(Program + ": " + Why.what());
  }
}

std::string architectureOf(const cubin::Container::Entry &E) {
  return fmt::format("sm_{}{}", E.Architecture,
                     std::string(E.Suffix ? 1 : 0, E.Suffix));
}

std::vector<size_t> selectCubins(const cubin::Container &File,
                                 const std::string &Program,
                                 const std::string &Architecture) {
  std::string_view Given = Architecture;
  Given.remove_prefix(Given.starts_with("sm_") ? 3 : 0);
  Given.remove_suffix(Given.ends_with('a') || Given.ends_with('f') ? 1 : 0);
  std::set<std::string> Held;
  std::vector<size_t> Selected;
  for (size_t Index = 0; Index < File.cubins().size(); ++Index) {
    const std::string Number =
        fmt::to_string(File.cubins()[Index].Architecture);
    Held.insert("sm_" + Number);
    if (Architecture.empty() || Given == Number)
      Selected.push_back(Index);
  }
  if (Held.empty())
    throw Error(Program + " holds only PTX; build it for a real architecture, "
                          "such as -arch=sm_90");
  if (Selected.empty())
    throw Error(fmt::format("{} has no code for {}, only for {}", Program,
                            Architecture, fmt::join(Held, ", ")));
  return Selected;
}

std::vector<std::shared_ptr<const profile::Listing>>
listingsIn(const cubin::Cubin &File) {
  std::vector<std::shared_ptr<const profile::Listing>> Units;
  for (const cubin::Cubin::Symbol &S : File.symbols()) {
    const std::string_view Bytes = File.bytesOf(S);
    uint64_t Size = 0;
    if (!S.Name.starts_with(abi::ListingPrefix) || Bytes.size() < sizeof Size)
      continue;
    std::memcpy(&Size, Bytes.begin(), sizeof Size);
    Units.push_back(std::make_shared<profile::Listing>(
        profile::decodeListing(Bytes.substr(sizeof Size, Size))));
  }
  return Units;
}

bool attachMachineCode(Profile &P, const std::string &Program) {
  std::vector<std::shared_ptr<CubinFile>> Cubins;
  withFile(Program, [&](const cubin::Container &File) {
    for (size_t Index = 0; Index < File.cubins().size(); ++Index)
      Cubins.push_back(std::make_shared<CubinFile>(File.cubin(Index)));
  });
  sortForDevice(Cubins, P);
  bool HasAny = false;
  for (const auto &File : Cubins) {
    std::set<const profile::Listing *> Held;
    for (const auto &Found : listingsIn(File->elf()))
      for (const auto &Unit : P.Units)
        if (*Unit == *Found)
          Held.insert(Unit.get());
    for (const auto &K : P.KernelStorage) {
      if (!K->hasRun() || !Held.contains(K->Unit))
        continue;
      HasAny = true;
      if (K->Machine.empty())
        K->Machine.push_back(
            {File, K->Listed->Name, File->useFunction(K->Listed->Name), {}});
    }
  }
  return HasAny;
}

} // namespace cf::report
