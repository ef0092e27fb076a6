// Puts the driver's wrappers where a file of ours would get the driver's own
// functions: in its imports, and in its dlsym.
//
// A static CUDA runtime lies in the same file as the program, and so gets the
// wrappers too. Backend::serve keeps its calls from being counted twice.

#include "runtime/gpu/backend/Front.h"
#include "runtime/gpu/twins/TwinChoice.h"
#include "runtime/link/DriverLookup.h"
#include "runtime/link/EmbeddedKernels.h"
#include "runtime/link/UnseenLaunchers.h"

#include <dlfcn.h>

namespace cf::runtime::gpu {
namespace {

constinit std::atomic<decltype(&dlclose)> RealDlclose{nullptr};

/// What the loader gives the file for an import, which may be a preloaded
/// library's function. An executable can stand for that with a stub of its own,
/// which would lead back to the slot.
void *targetOf(const LoadedFile &File, const char *Name) {
  void *Target = probe(RTLD_DEFAULT, Name);
  return File.holds(Target) ? probe(RTLD_NEXT, Name) : Target;
}

/// The library may have launched, and is about to vanish.
int closeLibrary(void *Library) {
  Session::guard([] { unseenLaunchers().search(); });
  return RealDlclose.load()(Library);
}

/// Nothing if the import needs no wrapper, and null if it cannot have one.
std::optional<void *> replacementFor(const LoadedFile &File,
                                     std::string_view Name) {
  const auto Keep = [&]<typename Call>(std::atomic<Call> &Real) {
    if (!Real)
      Real = reinterpret_cast<Call>(targetOf(File, Name.data()));
    return Real != nullptr;
  };
  if (Name == "dlsym" && Keep(RealDlsym))
    return reinterpret_cast<void *>(__cf_dlsym);
  if (Name == "dlclose" && Keep(RealDlclose))
    return reinterpret_cast<void *>(closeLibrary);

  const DriverWrapper *W = wrapperNamed(Name);
  void *Own = W ? inDriver(*W) : nullptr;
  if (!Own)
    return std::nullopt;
  void *Target = targetOf(File, Name.data());
  return standFor(*W, Target ? Target : Own);
}

} // namespace

bool front::isAttached() { return false; }

ContextParts front::partsOfContext() {
  return {makeEmbeddedKernels, makeInstrumenter};
}

std::span<const DriverWrapper> driverWrappers() { return backendWrappers(); }

void front::adoptFileAt(const void *Address) {
  const std::optional<LoadedFile> Found = LoadedFile::holding(Address);
  if (!Found)
    return;
  const LoadedFile &File = *Found;
  bool IsWhole = true;
  File.forEachImport([&](const LoadedFile::Import &I) {
    if (const std::optional<void *> Wrapper = replacementFor(File, I.Name))
      IsWhole &=
          *Wrapper && (*I.Slot == *Wrapper || File.redirect(I, *Wrapper));
  });
  if (IsWhole)
    unseenLaunchers().exempt(File);
}

} // namespace cf::runtime::gpu

void *__cf_wrapper_of_symbol(void *Library, const char *Name, const void *,
                             const char **) {
  using namespace cf::runtime::gpu;
  if (!Name)
    return nullptr;
  cf::runtime::Session::guard([Name] { unseenLaunchers().noteLookup(Name); });
  return wrapperOfSymbol(Library, Name);
}
