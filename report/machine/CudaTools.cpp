#include "report/machine/CudaTools.h"

#include "support/Errors.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <filesystem>
#include <fmt/format.h>
#include <unistd.h>

namespace cf::report {

std::vector<std::string> cudaRoots() {
  std::vector<std::string> Roots = {environment("CUDA_HOME"),
                                    environment("CUDA_PATH"),
                                    COUNTERFLOW_CUDA_ROOT, "/usr/local/cuda"};
  std::erase(Roots, "");
  return Roots;
}

std::string findCudaTool(const std::string &Name) {
  std::string Folders = environment("PATH");
  for (const std::string &Root : cudaRoots())
    Folders += ":" + Root + "/bin";
  Folders += ":" COUNTERFLOW_CUDA_TOOLS;
  for (const std::string_view Folder : split(Folders, ':'))
    if (const std::string Path = std::string(Folder) + "/" + Name;
        !Folder.empty() && access(Path.c_str(), X_OK) == 0)
      return std::filesystem::absolute(Path).string();
  throw Error(fmt::format("{0} is missing; install it from the CUDA toolkit "
                          "(the package is cuda-{0}), and put it on the PATH",
                          Name));
}

} // namespace cf::report
