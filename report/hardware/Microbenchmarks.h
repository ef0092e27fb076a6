// What a GPU says of itself, and what it can be seen to do.
// docs/reference/simulators.md has the method.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cf::report {

struct MeasuredGpu {
  std::string Name;
  /// 90 for sm_90.
  uint32_t Architecture = 0;
  /// Its attributes and measurements, by the names in PPT-GPU's files.
  std::map<std::string, uint64_t> Figures;
  /// In cycles, by PPT-GPU's name of a unit or of a PTX operation.
  std::map<std::string, uint64_t> Latencies;
};

/// Takes some seconds. Throws Error.
MeasuredGpu measureGpu(uint32_t Ordinal);

/// Each text that measureGpu compiles.
std::vector<std::string> microbenchmarkTexts();

} // namespace cf::report
