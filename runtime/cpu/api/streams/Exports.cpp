// The symbols that a program links to in place of NVIDIA's runtime.
//
// Each library of a process holds its own copy of this file, yet a pointer or a
// stream from one must work in another. So a symbol only gathers its arguments,
// and hands them to the process's first copy, which runs the body.

#include "runtime/core/Copies.h"
#include "runtime/core/Session.h"
#include "runtime/cpu/api/device/Device.h"
#include "runtime/cpu/api/streams/Capture.h"
#include "runtime/cpu/api/streams/Operation.h"

#include <utility>

// The driver has the linker put the second as many bytes after the first as the
// version of the program's toolkit: 13000 for CUDA 13.0.
extern "C" {
[[gnu::used]] char __cf_toolkit_origin;
[[gnu::weak, gnu::visibility("hidden")]] extern char __cf_toolkit_version;
}

namespace cf::runtime::cpu::cudart {
namespace {

enum CallIndex : uint32_t {
#define CF_SYMBOL(Symbol, Body, Needs) Of##Symbol,
#include "abi/CpuCalls.def"
};

struct Call {
  void (*Run)(void *const *Arguments);
  Needs Level;
  bool IsPerThread;
};

/// What one copy offers to the others.
struct Backend {
  cudaError_t (*Serve)(uint32_t Index, void *const *Arguments, int Toolkit);
};

cudaError_t forward(uint32_t Index, void *const *Arguments);

template <auto Body> struct Glue;
template <typename... Parameters, void (*Body)(Parameters...)>
struct Glue<Body> {
  template <uint32_t Index> static cudaError_t gather(Parameters... Values) {
    void *Arguments[] = {static_cast<void *>(&Values)..., nullptr};
    return forward(Index, Arguments);
  }
  template <size_t... I>
  static void spreadAt([[maybe_unused]] void *const *Arguments,
                       std::index_sequence<I...>) {
    Body(*static_cast<Parameters *>(Arguments[I])...);
  }
  static void spread(void *const *Arguments) {
    spreadAt(Arguments, std::index_sequence_for<Parameters...>());
  }
};

constexpr bool isPerThread(std::string_view Symbol) {
  return Symbol.ends_with("_ptsz") || Symbol.ends_with("_ptds");
}

constexpr Call Calls[] = {
#define CF_SYMBOL(Symbol, Body, Level)                                         \
  {Glue<api::Body>::spread, Needs::Level, isPerThread(#Symbol)},
#include "abi/CpuCalls.def"
};

// The language has no way to give a template's instance a C name.
#ifdef __clang__
#define CF_ALIAS(Name, Function)                                               \
  asm(".globl " Name "\n.hidden " Name "\n.set " Name ", %c0" ::"i"(Function))
#else
#define CF_ALIAS(Name, Function)                                               \
  asm(".globl " Name "\n.hidden " Name "\n.set " Name ", %p0" ::"X"(Function))
#endif

[[gnu::used]] void defineSymbols() {
#define CF_SYMBOL(Symbol, Body, Level)                                         \
  CF_ALIAS(#Symbol, &Glue<api::Body>::gather<Of##Symbol>);
#include "abi/CpuCalls.def"
}

void admit(Needs Level) {
  if (Level >= Needs::Driver)
    useDriver();
  if (Level >= Needs::Device) {
    require(!caller().InCallback, cudaErrorNotPermitted);
    currentDevice()->requireHealthy();
  }
  if (Level >= Needs::NoCapture)
    requireNoCapture();
}

cudaError_t run(const Call &C, void *const *Arguments) try {
  std::lock_guard Lock(processLock());
  admit(C.Level);
  C.Run(Arguments);
  return cudaSuccess;
} catch (const Status &S) {
  return S.IsRecorded ? caller().LastError = S.Code : S.Code;
} catch (const std::exception &) {
  // Memory or threads have run out.
  return caller().LastError = cudaErrorMemoryAllocation;
}

cudaError_t serve(uint32_t Index, void *const *Arguments, int Toolkit) {
  const Call &C = Calls[Index];
  Caller &Self = caller();
  // As when a handler of SIGINT calls exit(). This thread may hold the lock.
  if (Self.InCall)
    return cudaErrorNotPermitted;
  Self.InCall = true;
  std::unique_ptr<Caller, decltype([](Caller *Done) { Done->InCall = false; })>
      Leave(&Self);
  Self.ZeroIsPerThread = C.IsPerThread;
  Self.ToolkitVersion = Toolkit;
  Self.HasSeenWorkEnd = false;
  const cudaError_t Result = run(C, Arguments);
  if (Self.HasSeenWorkEnd)
    Session::guard(persistEndedLaunches);
  return Result;
}

void beforeClose() {
  finishQueuedWork();
  if (!isUnusableFork())
    loseOpenLaunches();
}

constinit Backend ThisCopy{serve};

cudaError_t forward(uint32_t Index, void *const *Arguments) {
  const auto *First = static_cast<const Backend *>(primaryBackend());
  auto Marker = reinterpret_cast<uintptr_t>(&__cf_toolkit_version);
  auto Origin = reinterpret_cast<uintptr_t>(&__cf_toolkit_origin);
  return First->Serve(Index, Arguments,
                      Marker ? static_cast<int>(Marker - Origin)
                             : CUDART_VERSION);
}

/// The inside of a `<<<>>>`. These nest when an argument launches a kernel.
struct Configuration {
  dim3 Grid;
  dim3 Block;
  size_t SharedBytes = 0;
  cudaStream_t Stream = nullptr;
};
constexpr unsigned MaxNesting = 32;
constinit thread_local Configuration Pushed[MaxNesting];
constinit thread_local unsigned Nesting = 0;

} // namespace
} // namespace cf::runtime::cpu::cudart

using namespace cf::runtime::cpu::cudart;

void *cf::runtime::localBackend() { return &ThisCopy; }

constinit const cf::runtime::Platform cf::runtime::ThisPlatform{
    .IsCpu = true, .BeforeClose = beforeClose, .AfterFork = afterFork};

extern "C" {

void **__cudaRegisterFatBinary(void *Wrapper) {
  return static_cast<void **>(Wrapper);
}

char __cudaInitModule(void **) { return 1; }

/// abi::cpu::LinkMark.
void __cf_link_with_cf_cpu() {}

unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                     cudaStream_t Stream) {
  // The oldest is overwritten: an argument that threw has left it behind.
  Pushed[Nesting++ % MaxNesting] = {Grid, Block, SharedBytes, Stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                       size_t *SharedBytes,
                                       cudaStream_t *Stream) {
  // On clang's lines a launch follows anyway, and an empty grid is refused.
  bool IsMissing = Nesting == 0;
  Configuration C =
      IsMissing ? Configuration{0, 0} : Pushed[--Nesting % MaxNesting];
  *Grid = C.Grid;
  *Block = C.Block;
  *SharedBytes = C.SharedBytes;
  *Stream = C.Stream;
  return IsMissing ? Glue<api::fail>::gather<Of__cf_set_last_error>(
                         cudaErrorMissingConfiguration)
                   : cudaSuccess;
}

} // extern "C"
