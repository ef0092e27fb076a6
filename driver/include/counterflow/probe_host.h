// The part of <counterflow/probe.h> for host code, which becomes a library of
// its own. There a `__device__` variable is a copy, which the runtime renews.

#pragma once

#include <cstdio>
#include <cstring>
#include <vector>

// A static variable would not be the device's, and cannot be weak.
#define __device__ __attribute__((weak))
#define __host__
#define __forceinline__ inline

extern "C" cf::probe::abi::Host __cf_host;

namespace cf::probe {
namespace detail {

struct Taker {
  unsigned Kind;
  void (*Take)(const void *Record);
  const Taker *Next;
};
struct Destructor {
  void (*Run)(void *);
  void *Object;
  const Destructor *Next;
};
static const Taker *Takers;
static const Destructor *Destructors;

static bool take(unsigned Kind, const void *Record) noexcept {
  const Taker *Found = Takers;
  while (Found && Found->Kind != Kind)
    Found = Found->Next;
  if (Found)
    Found->Take(Record);
  return Found != nullptr;
}

static void destroy() noexcept {
  while (const Destructor *Next = Destructors) {
    Destructors = Next->Next;
    Next->Run(Next->Object);
  }
}

} // namespace detail

struct Counter {
  const char *Name;
};

/// For a Site::id.
inline const SiteInfo &siteOf(unsigned long long Id) {
  return *__cf_host.SiteOf(__cf_host.Owner, Id);
}

/// Those of all kernels that have been loaded.
inline std::vector<const SiteInfo *> sites() {
  std::vector<const SiteInfo *> All;
  while (const SiteInfo *Next = __cf_host.SiteAt(__cf_host.Owner, All.size()))
    All.push_back(Next);
  return All;
}

/// Over the launches that have ended.
inline unsigned long long totalOf(const SiteInfo &Site, Counter Which) {
  return __cf_host.TotalOf(Site, Which.Name);
}

} // namespace cf::probe

extern "C" {
cf::probe::abi::Host __cf_host = {nullptr, nullptr, nullptr,
                                  cf::probe::detail::take,
                                  cf::probe::detail::destroy};

/// The library's own static objects last until its CF_AT_EXIT has run.
__attribute__((visibility("hidden"))) int
__wrap___cxa_atexit(void (*Run)(void *), void *Object, void *) {
  using namespace cf::probe::detail;
  Destructors = new Destructor{Run, Object, Destructors};
  return 0;
}
}

#define CF_COUNTER(Name)                                                       \
  constexpr cf::probe::Counter Name { #Name }
#define CF_HOOK(...)                                                           \
  static_assert(false, "hooks belong under #ifdef __CUDA_ARCH__")

#define CF_AROUND_LAUNCH(Member, Function)                                     \
  static const bool __cf_has##Member =                                         \
      (__cf_host.Member = [](const cf::probe::Launch &L) noexcept {            \
        Function(L);                                                           \
      })
/// `void Function(const Launch &)`. With either, each launch is waited for.
#define CF_BEFORE_LAUNCH(Function) CF_AROUND_LAUNCH(BeforeLaunch, Function)
#define CF_AFTER_LAUNCH(Function) CF_AROUND_LAUNCH(AfterLaunch, Function)

/// `void Function()`
#define CF_AT_EXIT(Function)                                                   \
  static const bool __cf_hasAtExit =                                           \
      (__cf_host.AtExit = []() noexcept { Function(); })

/// `void Function(const Type &)`
#define CF_ON_RECORD(Type, Function)                                           \
  static const bool __cf_takes##Function =                                     \
      (cf::probe::detail::Takers = new cf::probe::detail::Taker{               \
           cf::probe::detail::Record<Type>::Kind,                              \
           [](const void *Bytes) {                                             \
             Type Record;                                                      \
             std::memcpy(&Record, Bytes, sizeof Record);                       \
             Function(Record);                                                 \
           },                                                                  \
           cf::probe::detail::Takers})
