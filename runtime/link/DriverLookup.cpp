#include "runtime/link/DriverLookup.h"

#include "runtime/gpu/backend/Front.h"
#include "support/Strings.h"

#include <dlfcn.h>

// What dlsym finds depends on the file that calls it, so it must be reached by
// a jump, with the caller's return address.
asm(R"(
  .pushsection .text
  .globl __cf_dlsym
  .hidden __cf_dlsym
  .type __cf_dlsym, @function
__cf_dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  mov 24(%rsp), %rdx
  lea 8(%rsp), %rcx
  call __cf_wrapper_of_symbol
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  test %rax, %rax
  jnz 1f
  jmp *__cf_real_dlsym(%rip)
1:
  ret
  .cfi_endproc
  .size __cf_dlsym, . - __cf_dlsym
  .popsection
)");

namespace cf::runtime::gpu {

const DriverWrapper *wrapperNamed(std::string_view Symbol) {
  if (!Symbol.starts_with("cu"))
    return nullptr;
  const auto All = driverWrappers();
  const auto Found = std::ranges::find(All, Symbol, &DriverWrapper::Symbol);
  return Found == All.end() ? nullptr : &*Found;
}

void *probe(void *Library, const char *Name) {
  void *Found = findSymbol(Library, Name);
  if (!Found)
    dlerror();
  return Found;
}

void *inDriver(const DriverWrapper &W) {
  static constinit std::atomic<void *> Driver{nullptr};
  if (!Driver)
    Driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!Driver) {
    dlerror();
    return nullptr;
  }
  return probe(Driver, W.Symbol.data());
}

void *standFor(const DriverWrapper &W, void *Function) {
  void *Earlier = nullptr;
  return W.Real->compare_exchange_strong(Earlier, Function) ||
                 Earlier == Function
             ? W.Address()
             : nullptr;
}

/// A program that needs a kernel loaded ahead of its launch asks for its
/// attributes, which a CUDA runtime does not do by itself.
static bool isForLookups(const DriverWrapper &W) {
  return !W.OnlyLoads ||
         (front::isAttached() &&
          isAmong(W.Symbol, "cuFuncGetAttribute cuKernelGetAttribute"));
}

void *wrapperOfSymbol(void *Library, const char *Name) {
  const DriverWrapper *W = wrapperNamed(Name);
  void *Own = W && isForLookups(*W) ? inDriver(*W) : nullptr;
  return Own && probe(Library, Name) == Own ? standFor(*W, Own) : nullptr;
}

void *front::wrapperOfEntryPoint(std::string_view Name, void *Function) {
  if (!Function)
    return nullptr;
  for (const DriverWrapper &W : driverWrappers()) {
    if (!isForLookups(W) || !W.Symbol.starts_with(Name) ||
        (W.Symbol != Name && W.Symbol[Name.size()] != '_'))
      continue;
    if (Function == inDriver(W))
      if (void *Wrapper = standFor(W, Function))
        return Wrapper;
  }
  return Function;
}

} // namespace cf::runtime::gpu
