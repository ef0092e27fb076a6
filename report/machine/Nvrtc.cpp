#include "report/machine/Nvrtc.h"

#include "report/machine/CudaTools.h"
#include "support/FileSystem.h"

#include <cstdio>
#include <dlfcn.h>

namespace cf::report {
namespace {

void *openNvrtc() {
  std::vector<std::string> Folders = {""};
  for (const std::string &Root : cudaRoots())
    Folders.insert(Folders.end(), {Root + "/lib64/", Root + "/lib/"});
  for (const std::string &Folder : Folders)
    for (const char *Name : {"libnvrtc.so.13", "libnvrtc.so.12"})
      if (void *Library = dlopen((Folder + Name).c_str(), RTLD_LAZY))
        return Library;
  throw Error("it needs nvcc on the PATH, or libnvrtc.so on LD_LIBRARY_PATH");
}

} // namespace

std::string compileWithNvrtc(const std::string &Source, const std::string &Text,
                             const std::vector<std::string> &Options) {
  void *Library = openNvrtc();
  const auto Succeeds = [Library]<typename... Ts>(const std::string &Name,
                                                  Ts... Values) {
    return reinterpret_cast<int (*)(Ts...)>(
               dlsym(Library, ("nvrtc" + Name).c_str()))(Values...) == 0;
  };
  void *Program = nullptr;
  const auto Get = [&](const std::string &What) {
    size_t Size = 0;
    Succeeds("Get" + What + "Size", Program, &Size);
    std::string Bytes(Size, '\0');
    Succeeds("Get" + What, Program, Bytes.data());
    return Bytes;
  };
  std::vector<const char *> Words;
  Words.reserve(Options.size());
  for (const std::string &Option : Options)
    Words.push_back(Option.c_str());
  const bool IsCompiled =
      Succeeds("CreateProgram", &Program, Text.c_str(), Source.c_str(), 0,
               nullptr, nullptr) &&
      Succeeds("CompileProgram", Program, static_cast<int>(Words.size()),
               Words.data());
  std::fputs(Get("ProgramLog").c_str(), stderr);
  const std::string Cubin = IsCompiled ? Get("CUBIN") : "";
  Succeeds("DestroyProgram", &Program);
  if (!IsCompiled)
    throw Error("its device code does not compile");
  return Cubin;
}

} // namespace cf::report
