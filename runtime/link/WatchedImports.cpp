#include "runtime/link/WatchedImports.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <tuple>

namespace cf::runtime::gpu {

struct WatchedImport {
  std::atomic<void *> Target;
  std::atomic<bool> WasCalled;
};

// The stubs' code has these sizes too.
static constexpr size_t StubCount = 64;
static constexpr size_t StubBytes = 16;
static_assert(sizeof(WatchedImport) == 16);

[[gnu::visibility("hidden")]] extern std::array<WatchedImport, StubCount>
    WatchedImports asm("__cf_watched_imports");
[[gnu::used]] constinit std::array<WatchedImport, StubCount> WatchedImports{};
[[gnu::visibility("hidden")]] extern char
    WatchingStubs asm("__cf_watching_stubs");

asm(R"(
  .pushsection .text
  .balign 16
  .globl __cf_watching_stubs
  .hidden __cf_watching_stubs
__cf_watching_stubs:
  .set .Lcf_stub, 0
  .rept 64
  endbr64
  lea __cf_watched_imports + 16 * .Lcf_stub(%rip), %r11
  jmp 1f
  .balign 16
  .set .Lcf_stub, .Lcf_stub + 1
  .endr
1:
  movb $1, 8(%r11)
  jmp *(%r11)
  .popsection
)");

void watchImport(const LoadedFile &File, const LoadedFile::Import &I) {
  for (size_t Index = 0; Index < StubCount; ++Index)
    if (void *Held = nullptr;
        WatchedImports[Index].Target.compare_exchange_strong(Held, *I.Slot) ||
        Held == *I.Slot) {
      std::ignore = File.redirect(I, &WatchingStubs + (Index * StubBytes));
      return;
    }
}

bool hasWatchedCallOf(const LoadedFile &Library) {
  return std::ranges::any_of(WatchedImports, [&](const WatchedImport &W) {
    return W.WasCalled && Library.holds(W.Target);
  });
}

} // namespace cf::runtime::gpu
