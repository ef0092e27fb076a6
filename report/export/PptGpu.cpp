// Puts the parts together, and writes app_config.py.

#include "report/export/Exports.h"

#include "profile/format/OutputFolder.h"
#include "report/export/PptGpu.h"
#include "report/model/Lists.h"
#include "report/text/ProgressBar.h"
#include "report/traces/Parallel.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cf::report {
namespace {

constexpr const char *ConfigName = "app_config.py";
constexpr const char *RequestFolderName = "memory_traces";
constexpr const char *MachineFolderName = "sass_traces";

bool namesTraces(std::string_view Name) {
  return Name == RequestFolderName || Name == MachineFolderName ||
         Name == profile::TraceFolderName;
}

std::string describeLaunches(const std::vector<TracedLaunch> &Launches) {
  std::string Text(ExportMark);
  std::vector<uint64_t> Ids;
  for (const auto &[Launch, Addresses, Id] : Launches) {
    const profile::Launch &L = Launch->Fields;
    const profile::KernelResources &Uses = Launch->Kernel->Resources;
    Text += fmt::format(R"(
kernel_{} = {{
    "kernel_name": {},
    "num_registers": {},
    "shared_mem_bytes": {},
    "grid_size": {},
    "block_size": {},
    "cuda_stream_id": {},
}}
)",
                        Ids.emplace_back(Id),
                        pythonString(Launch->Kernel->Symbol), Uses.Registers,
                        Uses.StaticSharedBytes + L.DynamicSharedBytes,
                        L.Grid.volume(), L.Block.volume(), L.Stream);
  }
  return fmt::format("{}\napp_kernels_id = [{}]\n", Text, fmt::join(Ids, ", "));
}

void printCaveats(const std::vector<TracedLaunch> &Launches) {
  const auto AnyKernel = [&](auto Test) {
    return std::ranges::any_of(Launches, [&](const TracedLaunch &L) {
      return Test(*L.Launch->Kernel);
    });
  };
  if (AnyKernel([](auto &K) { return K.Resources.Registers == 0; }))
    printMessage("note", "a run on the CPU knows no register counts, so "
                         "num_registers is 0, which PPT-GPU takes as no limit; "
                         "`ptxas -v` gives the true ones");
  if (AnyKernel([](const KernelProfile &K) {
        return !std::ranges::all_of(K.Warps.Sites,
                                    &profile::SiteFigures::HasAddresses);
      }))
    printMessage("note",
                 "some accesses have no addresses, and are missing "
                 "from memory_traces/; `report --by memory` names them");
}

} // namespace

std::string pythonString(std::string_view Text) {
  std::string Quoted = "\"";
  for (const unsigned char C : Text)
    if (C < ' ' || C > '~' || C == '"' || C == '\\')
      Quoted += fmt::format("\\x{:02x}", C);
    else
      Quoted += static_cast<char>(C);
  return Quoted + "\"";
}

void exportPptGpu(const Profile &P, const std::string &Folder, Output &Out) {
  const bool IsMachineCode = codeName(P.Kernels) != std::string_view("PTX");
  const TracedLaunches Traced(P, IsMachineCode ? "sass-trace" : "addresses");
  Traced.require("--format ppt-gpu");
  const char *CodeFolder =
      IsMachineCode ? MachineFolderName : profile::TraceFolderName;
  prepareExportFolder(Folder, ConfigName, namesTraces,
                      "raise SystemExit('this export did not finish')\n");
  for (const char *Name : {RequestFolderName, CodeFolder})
    makeFolder(fmt::format("{}/{}", Folder, Name));

  PptGpuInstructions Instructions;
  Substitutions Changes;
  uint64_t Written = 0;
  {
    ProgressBar Bar(sumOf(Traced.All, [](const TracedLaunch &L) {
      return L.Addresses->Record.Requests;
    }));
    std::mutex Mutex;
    forEachInParallel(Traced.All.size(), [&](size_t Index) {
      const TracedLaunch &L = Traced.All[Index];
      const PptGpuRequests Requests = writePptGpuRequests(
          L, fmt::format("{}/{}/kernel_{}", Folder, RequestFolderName, L.Id),
          [&Bar](uint64_t Done) { Bar.advance(Done); });
      Substitutions Own;
      if (IsMachineCode)
        writePptGpuMachineCode(
            L, fmt::format("{}/{}/kernel_{}.sass", Folder, CodeFolder, L.Id),
            Own);
      const std::scoped_lock Lock(Mutex);
      if (!IsMachineCode)
        Instructions.write(L.path(), L.kernel(), Requests,
                           profile::tracePath(Folder, L.Id));
      for (const auto &[Change, Lines] : Own)
        Changes[Change] += Lines;
      Written += Requests.Written;
    });
  }
  writeFile(Folder + "/" + ConfigName, describeLaunches(Traced.All));

  printCaveats(Traced.All);
  Out << "Wrote " << countOf(Traced.All.size(), "launch", "launches")
      << " with " << countOf(Written, "memory request", "memory requests")
      << " to " << printable(Folder) << "\n";
  writeSubstitutions(Out, "PPT-GPU",
                     IsMachineCode ? Changes : Instructions.substitutions());
}

} // namespace cf::report
