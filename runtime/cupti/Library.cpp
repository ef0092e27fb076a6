// Finds libcupti.so, which toolkits often keep off the loader's path.

#include "runtime/cupti/Library.h"

#include <cstdlib>
#include <dlfcn.h>

namespace cf::runtime::cupti {
namespace {

std::vector<std::string> candidates() {
  // The loader's own search comes first.
  std::vector<std::string> Folders = {""};
  for (const char *Root : std::array<const char *, 4>{
           std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"),
           COUNTERFLOW_CUDA_ROOT, "/usr/local/cuda"})
    if (Root && *Root)
      for (const char *Folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
        Folders.push_back(Root + std::string(Folder));

  // The calls that we use are the same in all of these versions.
  std::vector<std::string> Paths;
  for (const int Major : {CUDA_VERSION / 1000, 13, 12})
    for (const std::string &Folder : Folders)
      Paths.push_back(Folder + "libcupti.so." + std::to_string(Major));
  return Paths;
}

void *openLibrary(const Settings &Config) {
  const bool IsGiven = !Config.CuptiPath.empty();
  for (const std::string &Path :
       IsGiven ? std::vector{Config.CuptiPath} : candidates()) {
    void *Handle = dlopen(Path.c_str(), RTLD_NOW);
    if (!Handle)
      continue;
    // CUPTI asks for these by name alone.
    if (Config.Sass || Config.Stalls || Config.Hardware)
      for (const char *Name : {"libnvperf_host.so", "libnvperf_target.so"})
        dlopen((Path.substr(0, Path.rfind('/') + 1) + Name).c_str(), RTLD_NOW);
    return Handle;
  }
  throw Error(IsGiven ? "CF_CUPTI names no library that can be loaded (" +
                            std::string(dlerror()) + ")"
                      : "libcupti.so is missing; install the toolkit's "
                        "CUPTI, or set CF_CUPTI to its path");
}

const char *explain(CUptiResult Result) {
  switch (Result) {
  case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
  case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
    return "the driver forbids this user the GPU's counters; an administrator "
           "can load it with NVreg_RestrictProfilingToAdminUsers=0";
  case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
  case CUPTI_ERROR_MAX_LIMIT_REACHED:
    return "another tool, such as a profiler, a debugger or a sanitizer, holds "
           "CUPTI";
  case CUPTI_ERROR_HARDWARE_BUSY:
    return "another tool, such as DCGM, holds the GPU's counters";
  case CUPTI_ERROR_NOT_SUPPORTED:
  case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
  case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
  case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
    return "CUPTI cannot measure it on this device";
  case CUPTI_ERROR_NOT_INITIALIZED:
    return "CUPTI finds no NVIDIA driver that it can work with";
  default:
    return "CUPTI failed";
  }
}

} // namespace

Library::Library(const Settings &Config) : Handle(openLibrary(Config)) {
#define CF_LOAD_CUPTI(Call) (Call).bind(require(#Call, "12.3"));
  CF_CUPTI_CALLS(CF_LOAD_CUPTI)
}

void *Library::require(const char *Call, const char *Version) const {
  if (void *Address = dlsym(Handle, Call))
    return Address;
  throw Error(std::string("this libcupti.so lacks ") + Call +
              "; set CF_CUPTI to one of CUDA " + Version + " or later");
}

void Library::check(CUptiResult Result, const char *Call) const {
  if (Result == CUPTI_SUCCESS)
    return;
  const char *Name = nullptr;
  cuptiGetResultString.ignoringFailure(Result, &Name);
  throw Error(explain(Result) + (" (" + std::string(Call)) + ": " +
              (Name ? Name : std::to_string(Result)) + ")");
}

} // namespace cf::runtime::cupti
