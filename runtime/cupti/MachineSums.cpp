// CUPTI names a function and its cubin's checksum. From those this finds the
// kernel that the function ran for, and that kernel's listing.

#include "runtime/cupti/MachineSums.h"

#include "isa/cubin/Cubin.h"
#include "support/Bytes.h"
#include "support/Compression.h"
#include "support/Errors.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cf::runtime::cupti {

/// As Image::Reached, without the kernels that reach none.
static std::map<std::string, Names, std::less<>>
findReached(const cubin::Cubin &File) {
  std::map<std::string, Names, std::less<>> Reached;
  const std::vector<cubin::Cubin::Symbol> &Symbols = File.symbols();
  std::vector<uint32_t> Shared;
  for (uint32_t Index = 0; Index < Symbols.size(); ++Index)
    if (!Symbols[Index].IsKernel && File.ownsSection(Symbols[Index]))
      Shared.push_back(Index);
  if (Shared.empty())
    return Reached;

  const std::vector<std::vector<uint32_t>> Callees = File.callees();
  for (uint32_t Kernel = 0; Kernel < Symbols.size(); ++Kernel) {
    if (!Symbols[Kernel].IsKernel)
      continue;
    std::set<uint32_t> Seen;
    for (auto Left = Callees.empty() ? Shared : Callees[Kernel];
         !Left.empty();) {
      const uint32_t Next = Left.back();
      Left.pop_back();
      if (Seen.insert(Next).second && !Callees.empty())
        Left.insert(Left.end(), Callees[Next].begin(), Callees[Next].end());
    }
    for (const uint32_t Function : Seen)
      if (std::ranges::binary_search(Shared, Function))
        Reached[std::string(Symbols[Kernel].Name)].emplace(
            Symbols[Function].Name);
  }
  return Reached;
}

void MachineSums::addCubin(uint32_t Crc, std::string_view Bytes) {
  const std::scoped_lock Lock(Mutex);
  if (Images.contains(Crc))
    return;
  try {
    const cubin::Cubin File(Bytes);
    Image &Added = Images[Crc];
    Added.Bytes = Bytes;
    for (const cubin::Cubin::Symbol &S : File.symbols())
      if (S.IsKernel)
        Added.Kernels.emplace(S.Name);
    Added.Reached = findReached(File);
    if (!Added.Reached.empty())
      Sharing.push_back(&Added);
  } catch (const FormatError &Error) {
    Owner.log(LogLevel::Debug, Error.what());
  }
}

void MachineSums::noteLaunch(const NumberedCall::Numbered &N) {
  const std::scoped_lock Lock(Mutex);
  uint64_t &Warps = LaunchedWarps[N.What.Kernel];
  if (N.IsSelected)
    Warps += volume(N.What.Grid) *
             ((volume(N.What.Block) + WarpLanes - 1) / WarpLanes);
}

bool MachineSums::hasCallees(std::string_view Kernel) {
  const std::scoped_lock Lock(Mutex);
  return std::ranges::any_of(Sharing, [Kernel](const Image *In) {
    return In->Reached.contains(Kernel);
  });
}

bool MachineSums::sharesFunctions(std::string_view Kernel,
                                  const Names &Others) {
  const std::scoped_lock Lock(Mutex);
  for (const Image *In : Sharing) {
    const auto Own = In->Reached.find(Kernel);
    if (Own == In->Reached.end())
      continue;
    for (const std::string &Other : Others)
      if (const auto Theirs = In->Reached.find(Other);
          Theirs != In->Reached.end() && Theirs != Own &&
          std::ranges::any_of(Own->second, [&](const std::string &Function) {
            return Theirs->second.contains(Function);
          }))
        return true;
  }
  return false;
}

void MachineSums::markPartial(std::string_view Kernel) {
  const std::scoped_lock Lock(Mutex);
  if (!Partial.contains(Kernel))
    Partial.emplace(Kernel);
}

/// A function that may have run for several kernels stands for itself, and
/// their own sums then lack it.
std::string_view MachineSums::kernelOf(const MachinePlace &Place,
                                       const Names &Launched) {
  const auto Found = Images.find(Place.CubinCrc);
  if (Found == Images.end() || Found->second.Kernels.contains(Place.Function))
    return Place.Function;
  const Image &In = Found->second;
  std::vector<std::string_view> Callers;
  for (const std::string &Kernel : Launched)
    if (const auto Own = In.Reached.find(Kernel);
        Own != In.Reached.end() && Own->second.contains(Place.Function))
      Callers.push_back(Kernel);
  // It ran for some kernel, even if the cubin's list of calls names none.
  if (Callers.empty())
    for (const std::string &Kernel : Launched)
      if (In.Kernels.contains(Kernel))
        Callers.push_back(Kernel);
  if (Callers.size() == 1)
    return Callers.front();
  for (const std::string_view Kernel : Callers)
    Partial.emplace(Kernel);
  return Place.Function;
}

void MachineSums::add(const MachinePlace &Place, std::string_view Metric,
                      uint64_t Value, const Names &Launched) {
  if (Value == 0)
    return;
  const std::scoped_lock Lock(Mutex);
  Sums[{Place.CubinCrc, std::string(kernelOf(Place, Launched)),
        std::string(Place.Function)}][std::string(Metric)][Place.Offset] +=
      Value;
}

/// Static kernels of two files can have one name, but a cubin holds the bytes
/// of its own listings only. A joined listing is in no cubin, whose symbols
/// name the kernel's unit instead.
const KnownKernel &MachineSums::knownKernel(const FunctionKey &Key) {
  const auto Found = Images.find(Key.CubinCrc);
  const auto Holds = [&](std::string_view Bytes) {
    return Found == Images.end() ||
           memmem(Found->second.Bytes.data(), Found->second.Bytes.size(),
                  Bytes.data(), Bytes.size());
  };
  // Triton gives one name to many kernels, and loads each as a plain cubin.
  std::vector<const KnownKernel *> Namesakes;
  for (const auto &[K, Warps] : LaunchedWarps)
    if (K->Name == Key.Kernel && K->isMachineCode())
      Namesakes.push_back(K);
  for (const KnownKernel *K : Namesakes)
    if (Namesakes.size() == 1 ||
        (Found != Images.end() &&
         K->Listing->CodeHash == hashBytes(Found->second.Bytes)))
      return *K;
  for (const bool IsJoined : {false, true})
    for (const auto &[K, Warps] : LaunchedWarps)
      if (K->Name == Key.Kernel && K->Info && !K->isMachineCode() &&
          !K->Info->Functions.empty() &&
          Holds(IsJoined
                    ? K->Listing->Functions[K->Info->Functions[0]].Text.Unit
                    : K->EncodedListing))
        return *K;
  return Owner.foreignKernel(Key.Kernel);
}

void MachineSums::write(bool HasWarps) {
  const std::scoped_lock Lock(Mutex);
  std::map<const KnownKernel *, uint64_t> Started;
  std::map<uint32_t, std::string> Compressed;
  for (const auto &[Key, ByMetric] : std::exchange(Sums, {})) {
    const KnownKernel &Kernel = knownKernel(Key);
    // A graph is measured as a whole.
    if (!Kernel.MatchesFilter)
      continue;
    profile::MachineFigures Record;
    Record.Function = Key.Function;
    for (const auto &[Metric, ByOffset] : ByMetric) {
      for (const auto &[Offset, Value] : ByOffset)
        Record.Figures.push_back(
            {Offset, static_cast<uint32_t>(Record.Metrics.size()), Value});
      Record.Metrics.push_back(Metric);
      if (Metric == profile::WarpsMetric && Key.Function == Key.Kernel &&
          ByOffset.contains(0))
        Started[&Kernel] += ByOffset.at(0);
    }

    const auto [Packed, IsNew] = Compressed.try_emplace(Key.CubinCrc);
    if (const auto Found = Images.find(Key.CubinCrc);
        IsNew && Found != Images.end() &&
        Found->second.Bytes.size() <= MaxPlainBytes)
      Packed->second = compress(Found->second.Bytes, "a cubin");
    Owner.addMachineFigures(Kernel, Packed->second, std::move(Record));
    Written.try_emplace(&Kernel, false);
  }
  if (HasWarps)
    checkWarps(Started);
  writeMarks();
  for (auto &[Kernel, Warps] : LaunchedWarps)
    Warps = 0;
}

void MachineSums::writeMarks() {
  for (auto &[Kernel, IsMarked] : Written)
    if (Partial.contains(Kernel->Name) && !std::exchange(IsMarked, true))
      Owner.addMachineFigures(*Kernel, {},
                              {.Function = Kernel->Name,
                               .Metrics = {std::string(profile::PartialMetric)},
                               .Figures = {{.Value = 1}}});
}

/// CUPTI can miss a launch without a word. Every warp runs a kernel's first
/// instruction once, so that shows it.
void MachineSums::checkWarps(
    const std::map<const KnownKernel *, uint64_t> &Started) {
  for (const auto &[Kernel, Launched] : LaunchedWarps) {
    const auto Found = Started.find(Kernel);
    if (const uint64_t Seen = Found == Started.end() ? 0 : Found->second;
        Seen != Launched) {
      Partial.insert(Kernel->Name);
      Owner.logOnce(LogLevel::Warn,
                    "the sass counts cover " + std::to_string(Seen) +
                        " warps, but " + std::to_string(Launched) +
                        " were selected, of " + Kernel->Demangled);
    }
  }
}

} // namespace cf::runtime::cupti
