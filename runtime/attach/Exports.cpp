// The library comes first in the loader's search, and exports dlsym and the
// driver's calls that are wrapped. So a program gets the wrappers whether it
// imports them or looks them up, as every CUDA runtime does. Until then the
// library does nothing, since it is also in each shell and launcher.
//
// CUDA's injection library would need CUPTI to see a launch, and CUPTI serves
// one tool at a time.

#include "runtime/attach/MachineKernels.h"
#include "runtime/core/Copies.h"
#include "runtime/core/Nvtx.h"
#include "runtime/gpu/backend/Front.h"
#include "runtime/link/DriverLookup.h"
#include "runtime/link/NvidiaFiles.h"

#include <dlfcn.h>

/// An exported call jumps to where this points: at first to __cf_bind_export.
struct ExportSlot {
  std::atomic<void *> Target;
  const char *Name;
};

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::used]] void *__cf_target_of_export(ExportSlot &Slot);

// No wrapped call takes a floating-point argument.
asm(R"(
  .macro cf_export Name
  .ifndef \Name
  .pushsection .data
  .balign 8
1:
  .quad __cf_bind_export, 2f
2:
  .asciz "\Name"
  .popsection
  .globl \Name
  .type \Name, @function
\Name:
  endbr64
  lea 1b(%rip), %r11
  jmp *(%r11)
  .endif
  .endm

  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  endbr64
  jmp __cf_dlsym

__cf_bind_export:
  endbr64
  .irp Saved, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\Saved
  .endr
  mov %r11, %rdi
  call __cf_target_of_export
  mov %rax, %r11
  .irp Saved, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\Saved
  .endr
  jmp *%r11
)"
#define CF_CALL(Name, ...) "cf_export " Name "\n"
#define CF_LOADING_CALL CF_CALL
#include "runtime/link/DriverCalls.def"
#define CF_CALL(Name, ...) "cf_export " Name "\n"
#include "runtime/attach/ImageCalls.def"
    ".popsection");

namespace cf::runtime::gpu {
namespace {

void findRealDlsym() {
  if (!RealDlsym.load(std::memory_order_relaxed))
    RealDlsym = reinterpret_cast<decltype(&dlsym)>(
        dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
}

/// The process is about to use CUDA. Returns whether its calls are wrapped.
bool attach() {
  static constinit std::atomic<bool> HasStarted{false};
  static const bool IsWanted = !hasCopyOfOtherVersion();
  if (IsWanted && !HasStarted.exchange(true))
    Session::guard([] {
      if (Session::get().settings().usesCupti())
        ThisPlatform.StartMeasuring();
    });
  return IsWanted;
}

/// Such a file calls the driver for its own ends, or from within another call.
bool isToolOfCuda(const void *Address) {
  const std::optional<LoadedFile> File = LoadedFile::holding(Address);
  return File && isPartOfCuda(*File) && !File->name().starts_with("libcudart");
}

/// A file that was opened locally finds its own dependencies too.
bool needsDriver(const void *Address) {
  const std::optional<LoadedFile> File = LoadedFile::holding(Address);
  return File && File->needs("libcuda.so.1");
}

/// With RTLD_DEEPBIND, a library and those that came with it are bound past our
/// exports. Its first use is a lookup in it.
void rebind(void *Library) {
  static constinit std::atomic<uint64_t> Seen{0};
  link_map *Next = nullptr;
  if (Library == RTLD_DEFAULT || Library == RTLD_NEXT ||
      Seen.exchange(LoadedFile::changes()) == LoadedFile::changes() ||
      dlinfo(Library, RTLD_DI_LINKMAP, static_cast<void *>(&Next)) != 0)
    return;
  // The executable's handle has nothing to mend.
  for (; Next && Next->l_prev; Next = Next->l_next)
    if (const auto File = LoadedFile::holding(Next->l_ld);
        File && !isToolOfCuda(Next->l_ld) &&
        !File->holds(reinterpret_cast<void *>(rebind)))
      File->forEachImport([&](const LoadedFile::Import &I) {
        if (I.Name == "dlsym" || wrapperNamed(I.Name))
          if (void *First = probe(RTLD_DEFAULT, I.Name.data());
              First && First != *I.Slot)
            std::ignore = File->redirect(I, First);
      });
}

CUresult lackDriver() { return CUDA_ERROR_NOT_INITIALIZED; }

} // namespace

bool front::isAttached() { return true; }

ContextParts front::partsOfContext() {
  return {makeMachineKernels, makeMachineInstrumenter};
}

void front::adoptFileAt(const void *) {
  findRealDlsym();
  attach();
}

bool front::hasUnseenCallers() { return false; }
bool front::seesAllCalls() { return true; }
std::string front::unseenLauncherNames() { return {}; }
void front::afterFork() {}

} // namespace cf::runtime::gpu

using namespace cf::runtime::gpu;

/// NVTX calls this in the library that NVTX_INJECTION64_PATH names.
extern "C" [[gnu::visibility("default")]] int
// NOLINTNEXTLINE(readability-identifier-naming)
InitializeInjectionNvtx2(cf::runtime::nvtx::ExportTables Tables) {
  return cf::runtime::nvtx::inject(Tables);
}

void *__cf_target_of_export(ExportSlot &Slot) {
  findRealDlsym();
  const DriverWrapper &W = *wrapperNamed(Slot.Name);
  void *Next = probe(RTLD_NEXT, Slot.Name);
  Next = Next ? Next : inDriver(W);
  if (!Next)
    return reinterpret_cast<void *>(lackDriver);
  void *Wrapper = attach() ? standFor(W, Next) : nullptr;
  return Slot.Target = Wrapper ? Wrapper : Next;
}

/// An allocator may call this before anything else is set up.
void *__cf_wrapper_of_symbol(void *Library, const char *Name,
                             const void *Caller, const char **Sought) {
  findRealDlsym();
  rebind(Library);
  const DriverWrapper *W =
      Name && Library != RTLD_NEXT && Name[0] == 'c' && Name[1] == 'u'
          ? wrapperNamed(Name)
          : nullptr;
  if (!W)
    return nullptr;
  // A program that asks whether the driver is there must not find our export.
  if (const auto Own = LoadedFile::holding(probe(Library, Name));
      Own && Own->holds(reinterpret_cast<void *>(lackDriver)) &&
      !probe(RTLD_NEXT, Name) && !needsDriver(Caller)) {
    *Sought = "(a call of the CUDA driver)";
    return nullptr;
  }
  return !isToolOfCuda(Caller) && attach() ? wrapperOfSymbol(Library, Name)
                                           : nullptr;
}
