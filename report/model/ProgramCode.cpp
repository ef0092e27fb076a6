#include "report/model/ProgramCode.h"

#include "abi/Abi.h"
#include "isa/cubin/Container.h"
#include "profile/format/ListingCodec.h"
#include "support/Descriptor.h"

#include <algorithm>
#include <cstring>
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

std::vector<std::shared_ptr<CubinFile>> cubinsIn(const std::string &Program) {
  std::ifstream In(Program, std::ios::binary);
  if (!In || In.ignore().bad())
    throwFileError("read", Program);
  if (In.gcount() == 0)
    throw Error(Program + " is empty");
  try {
    const cubin::Container File = cubin::Container::read(Program);
    std::vector<std::shared_ptr<CubinFile>> Cubins;
    Cubins.reserve(File.cubins().size());
    for (size_t Index = 0; Index < File.cubins().size(); ++Index)
      Cubins.push_back(std::make_shared<CubinFile>(File.cubin(Index)));
    return Cubins;
  } catch (const cubin::NoGpuCode &) {
    throw Error(Program + " holds no machine code for a GPU: it was built "
                          "with --cf-cpu, or is no CUDA program");
  } catch (const FormatError &Why) {
    throw FormatError(Program + ": " + Why.what());
  }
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
  std::vector<std::shared_ptr<CubinFile>> Cubins = cubinsIn(Program);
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
