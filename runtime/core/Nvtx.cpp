// The handle of a domain or of a registered string points at its text.

#include "runtime/core/Nvtx.h"

#include "runtime/core/Copies.h"
#include "runtime/core/Session.h"

#if __has_include(<nvtx3/nvToolsExt.h>)

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <clocale>
#include <cstring>
#include <cwchar>

/// NVTX defines this in each file that uses it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("hidden")]]
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr;
// NOLINTEND(readability-identifier-naming)

namespace cf::runtime::nvtx {
namespace {

constexpr size_t MostNameBytes = 1000;

constinit std::atomic<Session *> Listener{nullptr};

std::string textOf(const char *Text) {
  return Text ? std::string(Text, strnlen(Text, MostNameBytes)) : "";
}

std::string textOf(const wchar_t *Text) {
  static const locale_t Utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::array<char, MostNameBytes + 1> Bytes{};
  std::mbstate_t State{};
  const locale_t Before = uselocale(Utf8);
  if (Text)
    std::wcsrtombs(Bytes.data(), &Text, MostNameBytes, &State);
  uselocale(Before);
  return Bytes.data();
}

std::string textOf(const nvtxEventAttributes_t *Event) {
  if (!Event || Event->size < sizeof *Event)
    return {};
  switch (Event->messageType) {
  case NVTX_MESSAGE_TYPE_ASCII:
    return textOf(Event->message.ascii);
  case NVTX_MESSAGE_TYPE_UNICODE:
    return textOf(Event->message.unicode);
  case NVTX_MESSAGE_TYPE_REGISTERED:
    if (const void *Kept = Event->message.registered)
      return *static_cast<const std::string *>(Kept);
    [[fallthrough]];
  default:
    return {};
  }
}

using Domain = const std::string *;
using Event = const nvtxEventAttributes_t *;

template <typename Name> const std::string *keep(Name Text) {
  const std::string *Kept = nullptr;
  Session::guard([&] { Kept = &Listener.load()->keepText(textOf(Text)); });
  return Kept;
}

template <typename Name> uint64_t openIn(Domain In, Name Text, bool IsPushed) {
  uint64_t Id = 0;
  Session::guard(
      [&] { Id = Listener.load()->openRange(In, textOf(Text), IsPushed); });
  return Id;
}

// A push or a pop returns what it does with no tool.
template <typename Name> int pushIn(Domain In, Name Text) {
  openIn(In, Text, true);
  return NVTX_NO_PUSH_POP_TRACKING;
}
int popIn(Domain In) {
  Listener.load()->closeRange(In, std::nullopt);
  return NVTX_NO_PUSH_POP_TRACKING;
}
template <typename Name> uint64_t startIn(Domain In, Name Text) {
  return openIn(In, Text, false);
}
void endIn(Domain In, uint64_t Id) { Listener.load()->closeRange(In, Id); }
template <typename Name> const std::string *keepIn(Domain, Name Text) {
  return keep(Text);
}

/// The same call in the default domain.
template <auto Call, typename... Ts> auto inDefault(Ts... Arguments) {
  return Call(nullptr, Arguments...);
}

class FunctionTable {
public:
  FunctionTable(const NvtxExportTableCallbacks &Of, NvtxCallbackModule Module) {
    if (!Of.GetModuleFunctionTable(Module, &Slots, &Size))
      Slots = nullptr;
  }

  template <typename Function> void set(unsigned Id, Function *Call) const {
    if (Slots && Id < Size && Slots[Id])
      *Slots[Id] = reinterpret_cast<NvtxFunctionPointer>(Call);
  }

private:
  NvtxFunctionTable Slots = nullptr;
  unsigned Size = 0;
};

void fillTables(const NvtxExportTableCallbacks &Callbacks) {
  using Ascii = const char *;
  using Wide = const wchar_t *;
  const FunctionTable Core(Callbacks, NVTX_CB_MODULE_CORE);
  Core.set(NVTX_CBID_CORE_RangeStartEx, &inDefault<startIn<Event>, Event>);
  Core.set(NVTX_CBID_CORE_RangeStartA, &inDefault<startIn<Ascii>, Ascii>);
  Core.set(NVTX_CBID_CORE_RangeStartW, &inDefault<startIn<Wide>, Wide>);
  Core.set(NVTX_CBID_CORE_RangeEnd, &inDefault<endIn, uint64_t>);
  Core.set(NVTX_CBID_CORE_RangePushEx, &inDefault<pushIn<Event>, Event>);
  Core.set(NVTX_CBID_CORE_RangePushA, &inDefault<pushIn<Ascii>, Ascii>);
  Core.set(NVTX_CBID_CORE_RangePushW, &inDefault<pushIn<Wide>, Wide>);
  Core.set(NVTX_CBID_CORE_RangePop, &inDefault<popIn>);

  const FunctionTable Domains(Callbacks, NVTX_CB_MODULE_CORE2);
  Domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &startIn<Event>);
  Domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &endIn);
  Domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &pushIn<Event>);
  Domains.set(NVTX_CBID_CORE2_DomainRangePop, &popIn);
  Domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &keepIn<Ascii>);
  Domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &keepIn<Wide>);
  Domains.set(NVTX_CBID_CORE2_DomainCreateA, &keep<Ascii>);
  Domains.set(NVTX_CBID_CORE2_DomainCreateW, &keep<Wide>);
}

} // namespace

int inject(ExportTables Tables) {
  const auto *Callbacks = static_cast<const NvtxExportTableCallbacks *>(
      Tables(NVTX_ETID_CALLBACKS));
  return Callbacks && Session::succeeds([Callbacks] {
           // The attached library is also in programs built with --cf-cpu.
           Listener = ThisPlatform.IsAttached() ? &launchingSession()
                                                : &Session::get();
           if (!Listener.load()->settings().collects())
             return false;
           fillTables(*Callbacks);
           return true;
         });
}

void followThisFile() {
  if (&InitializeInjectionNvtx2_fnptr && !InitializeInjectionNvtx2_fnptr)
    InitializeInjectionNvtx2_fnptr = inject;
}

} // namespace cf::runtime::nvtx

#else

int cf::runtime::nvtx::inject(ExportTables) { return 0; }
void cf::runtime::nvtx::followThisFile() {}

#endif
