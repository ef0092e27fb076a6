// What `counterflow hardware` does that needs no GPU:
//
//   write_hardware FOLDER LATENCY...
//
// It writes the microbenchmarks' PTX, and the files for a GPU whose figures are
// all 256 and whose named latencies count from 1.

#include "report/hardware/PptGpuHardware.h"
#include "support/FileSystem.h"
#include "support/Strings.h"

#include <span>

int main(int Count, char **Words) try {
  using namespace cf::report;
  const std::string Folder = Words[1];
  MeasuredGpu Made{"NVIDIA X1 \"PCIe\" 80GB HBM3", 90, {}, {}};
  for (const std::string_view Name : cf::split(
           "clockspeed dram_clockspeed num_SMs shared_mem_size l2_cache_size "
           "l2_measured_size num_INT_units_per_SM num_SP_units_per_SM "
           "num_DP_units_per_SM num_SF_units_per_SM l1_cache_size bus_bits "
           "dram_th_bandwidth noc_th_bandwidth warp_size max_block_size "
           "max_registers_per_SM max_registers_per_block "
           "max_active_blocks_per_SM max_active_threads_per_SM",
           ' '))
    Made.Figures[std::string(Name)] = 256;
  for (const char *Name : std::span(Words, Count).subspan(2))
    Made.Latencies.emplace(Name, Made.Latencies.size() + 1);
  Output Out;
  writePptGpuHardware(Made, {}, Folder, Out);
  Out.flush();
  std::string Name = Folder + "/";
  for (const std::string &Text : microbenchmarkTexts())
    cf::writeFile((Name += "b") + ".ptx", Text);
} catch (const std::exception &Why) {
  cf::report::printMessage("error", Why.what());
  return 2;
}
