// Takes one chunk at a time, and gives each of its CTAs to a thread, so memory
// stays small however long the launch was.

#include "report/export/PptGpu.h"

#include "report/traces/Parallel.h"
#include "support/File.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <utility>

namespace cf::report {
namespace {

using profile::WarpRequest;
using ptx::Access;
using ptx::MemorySpace;
using RequestRun = std::span<const WarpRequest>;

constexpr std::string_view RecordSeparator = "\n=====\n";
constexpr size_t TextBytes = size_t{256} << 10;
constexpr size_t LongestRecord = 16 + (32 * 19);
/// Fewer requests are not worth a thread.
constexpr size_t RequestsPerThread = 1024;

/// Empty for what PPT-GPU's caches do not see.
std::string_view operationOf(const WarpRequest &R) {
  constexpr std::array<std::string_view, 4> Global = {"LDG", "STG", "ATOM",
                                                      "RED"};
  if (R.Space == MemorySpace::Global)
    return Global[static_cast<size_t>(R.What)];
  if (R.Space == MemorySpace::Local)
    return R.What == Access::Load ? "LDL" : "STL";
  return {};
}

/// An export has billions of addresses, so they go straight into the buffer.
char *writeRecord(char *At, const WarpRequest &R) {
  At = std::ranges::copy(operationOf(R), At).out;
  uint32_t Rank = 0;
  for (uint32_t Left = R.Mask; Left; Left &= Left - 1) {
    uint64_t Address = R.address(Rank++);
    if (R.Space == MemorySpace::Local)
      Address = placeInLocalMemory((R.Cta * 32) + R.Warp,
                                   std::countr_zero(Left), Address);
    At = std::copy_n(" 0x", 3, At);
    At = std::to_chars(At, At + 16, Address, 16).ptr;
  }
  return At;
}

void writeCta(RequestRun Run, const std::string &Prefix) {
  const auto Buffer = std::make_unique_for_overwrite<char[]>(TextBytes);
  char *Text = Buffer.get();
  File Out;
  char *At = Text;
  for (const WarpRequest &R : Run) {
    if (operationOf(R).empty())
      continue;
    if (!Out.isOpen())
      Out = File(fmt::format("{}_block_{}.mem", Prefix, R.Cta));
    if (At != Text || Out.size() != 0)
      At = std::ranges::copy(RecordSeparator, At).out;
    At = writeRecord(At, R);
    if (At > Text + TextBytes - LongestRecord)
      Out.append({Text, std::exchange(At, Text)});
  }
  Out.append({Text, At});
}

void writeChunk(RequestRun Requests, const std::string &Prefix) {
  std::vector<RequestRun> Runs;
  for (RequestRun Rest = Requests; !Rest.empty();
       Rest = Rest.subspan(Runs.back().size()))
    Runs.emplace_back(
        Rest.begin(),
        std::ranges::upper_bound(Rest, Rest[0].Cta, {}, &WarpRequest::Cta));
  forEachInParallel(
      Runs.size(), [&](size_t Index) { writeCta(Runs[Index], Prefix); },
      std::min(usableCores(), Requests.size() / RequestsPerThread));
}

} // namespace

PptGpuRequests
writePptGpuRequests(const TracedLaunch &Traced, const std::string &Prefix,
                    const std::function<void(uint64_t)> &Advance) {
  const profile::Launch &L = Traced.Launch->Fields;
  const profile::Dim3 &G = L.Grid;
  const uint64_t MiddleCta =
      (((uint64_t{G.Z / 2} * G.Y) + (G.Y / 2)) * G.X) + (G.X / 2);
  const uint64_t MiddleWarp = (L.Block.volume() + 31) / 32 / 2;

  PptGpuRequests Result;
  Traced.forEachChunk(false, [&](RequestRun Chunk) {
    for (const WarpRequest &R : Chunk) {
      Result.Written += !operationOf(R).empty();
      Result.HasGlobalTraffic |=
          R.Space == MemorySpace::Global && R.What <= Access::Store;
      if (R.Cta != MiddleCta || R.Warp != MiddleWarp)
        continue;
      auto &Runs = Result.Spaces[R.Instruction];
      if (Runs.empty() || Runs.back().first != R.Space)
        Runs.emplace_back(R.Space, 0);
      ++Runs.back().second;
    }
    writeChunk(Chunk, Prefix);
    Advance(Chunk.size());
  });
  return Result;
}

} // namespace cf::report
