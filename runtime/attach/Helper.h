// Runs the `counterflow` of this library's installation, which has the
// assembler and LLVM's readers. The program sees nothing of that process: it
// gets no signal of its end, and cannot wait for it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cf::runtime {

std::string helperPath();

struct HelperResult {
  bool HasSucceeded = false;
  std::string Output;
  std::string Messages;
};

/// Throws Error if there are no descriptors or memory for it.
HelperResult runHelper(std::vector<std::string> Arguments,
                       std::string_view Input);

} // namespace cf::runtime
