// Wraps the calls that load code. Unlike the back end's, these wrappers also
// act inside a call of the CUDA runtime. Each takes the driver's function, and
// then the call's own arguments.

#include "profile/model/SourceFiles.h"
#include "runtime/attach/Images.h"
#include "runtime/attach/Rewrites.h"
#include "runtime/core/Session.h"
#include "runtime/gpu/backend/Backend.h"
#include "runtime/gpu/driver/KernelLists.h"
#include "runtime/link/DriverWrappers.h"

#include <dlfcn.h>

namespace cf::runtime::gpu {
namespace {
namespace follow {

template <typename... Ts> CUresult call(void *Real, Ts... Arguments) {
  return reinterpret_cast<CUresult (*)(Ts...)>(Real)(Arguments...);
}

CUresult note(CUresult Status, FunctionRef<void> Work) {
  if (Status == CUDA_SUCCESS && Backend::get())
    Session::guard(Work);
  return Status;
}

/// Given itself, or else its edited copy in the same form.
const void *replaced(const void *Given) {
  Session::guard([&Given] {
    if (!Given || Session::get().settings().Replacement.empty())
      return;
    const Image Old(Given, /*MayRefer=*/true);
    std::string Edited = withReplacement(Old);
    if (Edited.empty())
      return;
    // The driver may read it at any later time.
    Given = (new std::string(std::move(Edited)))->data();
  });
  return Given;
}

CUresult pass(void *Real, unsigned Flags) { return call(Real, Flags); }

/// The CUDA runtime asks at its first call, which may be one that is served.
template <typename... More>
CUresult getEntryPoint(void *Real, const char *Name, void **Function,
                       int Version, cuuint64_t Flags, More... Rest) {
  return note(call(Real, Name, Function, Version, Flags, Rest...),
              [&] { Backend::get()->wrapEntryPoint(Name, Function); });
}

/// Takes the options of the call that loaded it.
std::shared_ptr<Image> asCompiled(std::shared_ptr<Image> Code,
                                  unsigned Count = 0,
                                  const CUjit_option *Names = nullptr,
                                  void **Values = nullptr) {
  for (unsigned Index = 0; Index < Count; ++Index) {
    const auto Value =
        static_cast<unsigned>(reinterpret_cast<uintptr_t>(Values[Index]));
    std::string Option;
    if (Names[Index] == CU_JIT_OPTIMIZATION_LEVEL && Value < 3)
      Option = "-O" + std::to_string(Value);
    else if (Names[Index] == CU_JIT_MAX_REGISTERS && Value != 0)
      Option = "-maxrregcount=" + std::to_string(Value);
    else if (Names[Index] == CU_JIT_GENERATE_DEBUG_INFO && Value != 0)
      Option = "-g";
    else if (Names[Index] == CU_JIT_CACHE_MODE && Value != 0)
      Option = Value == CU_JIT_CACHE_OPTION_CG ? "-dlcm=cg" : "-dlcm=ca";
    if (!Option.empty())
      Code->JitOptions.push_back(std::move(Option));
  }
  return Code;
}

std::shared_ptr<Image> asCompiled(std::shared_ptr<Image> Code,
                                  const CUjit_option *Names, void **Values,
                                  unsigned Count, auto... /*OfLibrary*/) {
  return asCompiled(std::move(Code), Count, Names, Values);
}

template <typename Handle, typename... Options>
CUresult load(void *Real, Handle *Loaded, const void *Code, Options... Rest) {
  Code = replaced(Code);
  return note(call(Real, Loaded, Code, Rest...), [&] {
    images().add(*Loaded,
                 asCompiled(std::make_shared<Image>(
                                Code, std::is_same_v<Handle, CUlibrary>),
                            Rest...));
  });
}

/// An edited copy has no file, and is loaded by the call FromMemory.
template <typename Handle, typename... Options>
CUresult loadFile(void *Real, const char *FromMemory, Handle *Loaded,
                  const char *Path, Options... Rest) {
  constexpr uint64_t MostBytes = uint64_t{4} << 30;
  std::string Bytes;
  Session::guard([&] {
    Bytes = profile::readRegularFile(Path ? Path : "", MostBytes).value_or("");
  });
  if (const void *Edited =
          Bytes.empty() ? Bytes.data() : replaced(Bytes.data());
      Edited != Bytes.data())
    return note(
        call(findSymbol(dlopen("libcuda.so.1", RTLD_LAZY), FromMemory), Loaded,
             Edited, Rest...),
        [&] { images().add(*Loaded, std::make_shared<Image>(Edited, false)); });
  return note(call(Real, Loaded, Path, Rest...), [&] {
    images().add(*Loaded, asCompiled(std::make_shared<Image>(std::move(Bytes)),
                                     Rest...));
  });
}

CUresult loadModuleFile(void *Real, CUmodule *Module, const char *Path) {
  return loadFile(Real, "cuModuleLoadData", Module, Path);
}

CUresult loadLibraryFile(void *Real, CUlibrary *Library, const char *Path,
                         CUjit_option *JitNames, void **JitValues,
                         unsigned JitCount, void *Names, void *Values,
                         unsigned Count) {
  return loadFile(Real, "cuLibraryLoadData", Library, Path, JitNames, JitValues,
                  JitCount, Names, Values, Count);
}

CUresult getKernel(void *Real, CUkernel *Kernel, CUlibrary Library,
                   const char *Name) {
  return note(call(Real, Kernel, Library, Name),
              [&] { images().addKernelOf(Library, *Kernel, Name); });
}

CUresult getModule(void *Real, CUmodule *Module, CUlibrary Library) {
  return note(call(Real, Module, Library),
              [&] { images().addModuleOf(Library, *Module); });
}

CUresult listLibrary(void *Real, CUkernel *Into, unsigned Room,
                     CUlibrary Library) {
  const int Status = serveBy(
      Backend::get(), Api::Driver,
      [&] { return call(Real, Into, Room, Library); },
      [&](Backend &, RealCall &Own) { listKernels(Own, Into, Room, Library); });
  return note(static_cast<CUresult>(Status), [&] {
    for (CUkernel Kernel : kernelsIn(Library))
      if (const char *Name = nullptr;
          driver().cuKernelGetName(&Name, Kernel) == CUDA_SUCCESS)
        images().addKernelOf(Library, Kernel, Name);
  });
}

/// Another thread may get the same handle right after.
template <typename Handle> CUresult unload(void *Real, Handle Loaded) {
  Session::guard([&] { images().remove(Loaded); });
  return static_cast<CUresult>(serveBy(
      Backend::get(), Api::Driver, [&] { return call(Real, Loaded); },
      [](Backend &B, RealCall &Own) {
        if (Own.succeeds())
          B.noteModuleUnload();
      }));
}

template <Symbol Name, auto Through> struct Wrapped;
template <Symbol Name, typename... Ts, CUresult (*Through)(void *, Ts...)>
struct Wrapped<Name, Through> {
  static CUresult wrapper(Ts... Arguments) {
    return Through(RealOf<Name>.load(), Arguments...);
  }
  static constexpr DriverWrapper Entry{
      Name.Text.data(), [] { return reinterpret_cast<void *>(wrapper); },
      &RealOf<Name>, false};
};

} // namespace follow
} // namespace

std::span<const DriverWrapper> driverWrappers() {
  using namespace follow;
  static const auto *const All = [] {
    auto *Made = new std::vector<DriverWrapper>{
#define CF_CALL(...) Wrapped<__VA_ARGS__>::Entry,
#include "runtime/attach/ImageCalls.def"
    };
    std::ranges::copy(backendWrappers(), std::back_inserter(*Made));
    return Made;
  }();
  return *All;
}

} // namespace cf::runtime::gpu
