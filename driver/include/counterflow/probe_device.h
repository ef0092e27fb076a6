// The part of <counterflow/probe.h> for hooks.

#pragma once

#ifndef __CUDACC_RTC__
// It would undo the macro for printf.
#include <cstdio>
#endif

#define CF_DEVICE __device__ __forceinline__

extern "C" {
__device__ cf::probe::abi::Control __cf_control = {};
#ifdef __CF_PROBE_IN_IR
// Their first argument must stay a constant.
#define CF_MARKER __device__ __attribute__((nomerge, nothrow))
CF_MARKER __attribute__((const)) unsigned __cf_input(unsigned Word);
CF_MARKER unsigned __cf_latest(unsigned Word);
CF_MARKER void __cf_output(unsigned Word, unsigned Value);
CF_MARKER void __cf_add(unsigned Counter, unsigned long long Amount);
#endif
}

namespace cf::probe {
namespace detail {

#ifdef __CF_PROBE_IN_IR
template <unsigned Word> CF_DEVICE unsigned input() { return __cf_input(Word); }
template <unsigned Word> CF_DEVICE unsigned latest() {
  return __cf_latest(Word);
}
template <unsigned Word> CF_DEVICE void output(unsigned Value) {
  __cf_output(Word, Value);
}
#else
CF_DEVICE unsigned ownLane() {
  unsigned Lane;
  asm("mov.u32 %0, %%lanemask_eq;" : "=r"(Lane));
  return Lane;
}

/// It is added to ownLane(), so that ptxas takes no value for the whole warp's.
template <unsigned Word>
constexpr unsigned Marker = abi::FirstMarker + (Word * abi::MarkerStep);

template <unsigned Word> CF_DEVICE unsigned input() {
  unsigned Value;
  asm("ld.shared.u32 %0, [%1+%2];"
      : "=r"(Value)
      : "r"(ownLane()), "n"(Marker<Word>));
  return Value;
}
template <unsigned Word> CF_DEVICE unsigned latest() {
  unsigned Value;
  asm volatile("ld.volatile.shared.u32 %0, [%1+%2];"
               : "=r"(Value)
               : "r"(ownLane()), "n"(Marker<Word>));
  return Value;
}
template <unsigned Word> CF_DEVICE void output(unsigned Value) {
  asm volatile("st.volatile.shared.u32 [%0+%1], %2;" ::"r"(ownLane()),
               "n"(Marker<Word>), "r"(Value));
}
#endif

template <unsigned Word> CF_DEVICE unsigned long long inputPair() {
  return static_cast<unsigned long long>(input<Word + 1>()) << 32 |
         input<Word>();
}

template <typename T> struct Words {
  static constexpr unsigned Count = (sizeof(T) + 3) / 4;
  unsigned At[Count];
};

template <typename To, typename From> CF_DEVICE To copyOf(const From &Given) {
  To Made{};
  memcpy(&Made, &Given, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return Made;
}

template <typename T, unsigned First, unsigned Index = 0>
CF_DEVICE void fill(Words<T> &Value) {
  static_assert(sizeof(T) <= 4 * abi::WordsOfValue,
                "a value has at most 16 bytes");
  if constexpr (First == abi::Result)
    Value.At[Index] = latest<First + Index>();
  else
    Value.At[Index] = input<First + Index>();
  if constexpr (Index + 1 < Words<T>::Count)
    fill<T, First, Index + 1>(Value);
}

template <typename T, unsigned First> CF_DEVICE T valueAt() {
  Words<T> Value;
  fill<T, First>(Value);
  return copyOf<T>(Value);
}

template <typename T, unsigned Index = 0>
CF_DEVICE void putResult(const Words<T> &Value) {
  output<abi::Result + Index>(Value.At[Index]);
  if constexpr (Index + 1 < Words<T>::Count)
    putResult<T, Index + 1>(Value);
}

CF_DEVICE unsigned lanesBelow() {
  unsigned Lanes;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(Lanes));
  return Lanes;
}

/// No lane branches alone, so none waits while others of its warp spin.
template <unsigned Count>
CF_DEVICE void sendWords(unsigned Kind, const unsigned (&Given)[Count]) {
  using Place = unsigned long long;
#ifdef __CF_PROBE_ON_CPU
  const unsigned Lanes = 1, Rank = 0;
  const Place Length = abi::BatchHeaderWords + Count;
  const Place First = atomicAdd(&__cf_control.Head, Length);
#else
  const unsigned Mask = __activemask();
  const unsigned Lanes = __popc(Mask), Rank = __popc(Mask & lanesBelow());
  const Place Length = abi::BatchHeaderWords + (Count * Lanes);
  Place *Taken = Rank == 0 ? &__cf_control.Head : &__cf_control.Idle[Rank];
  const Place First =
      __shfl_sync(Mask, atomicAdd(Taken, Length), __ffs(Mask) - 1);
#endif
  volatile abi::Ring *Records = __cf_control.Records;
  volatile Place &Seen = __cf_control.Limit;
  for (Place Limit = Seen; First + Length > Limit;)
    Seen = Limit = Records->Limit;
  const auto Put = [&](Place At, unsigned Word) {
    Records->Words[At % abi::RingWords] =
        ((At >> abi::RingBits) + 1) << 32 | Word;
  };
  Put(First, Kind);
  Put(First + 1, Count << 8 | Lanes);
#pragma unroll
  for (unsigned Index = 0; Index < Count; ++Index)
    Put(First + abi::BatchHeaderWords + (Index * Lanes) + Rank, Given[Index]);
}

struct Argument {
  unsigned Kind, Low, High;
};

CF_DEVICE Argument argument(abi::ArgumentKind Kind, unsigned long long Bits) {
  return {Kind, static_cast<unsigned>(Bits), static_cast<unsigned>(Bits >> 32)};
}

} // namespace detail

/// One of a site's names, for printf's `%s`.
struct Name {
  abi::ArgumentKind Kind;
  unsigned long long Site;
};

struct Shape {
  Type Of;
  /// 0 if the site has no such value.
  unsigned Bytes;
};

template <unsigned Number> struct Counter {
  static_assert(Number < abi::MostCounters, "a probe has at most 16 counters");
};

/// Where a thread is. What a site lacks reads as 0.
class Site {
public:
  CF_DEVICE explicit Site(bool IsGeneric) : IsGeneric(IsGeneric) {}

  /// For siteOf, on the host.
  CF_DEVICE unsigned long long id() const {
    return detail::inputPair<abi::SiteId>();
  }
  CF_DEVICE Name kernel() const { return {abi::KernelOf, id()}; }
  CF_DEVICE Name opcode() const { return {abi::OpcodeOf, id()}; }
  CF_DEVICE Name file() const { return {abi::FileOf, id()}; }
  CF_DEVICE unsigned line() const { return detail::input<abi::SiteLine>(); }
  CF_DEVICE bool is(unsigned Classes) const {
    return (detail::input<abi::SiteClass>() & Classes) != 0;
  }
  /// Of a block.
  CF_DEVICE unsigned instructions() const {
    return detail::input<abi::SiteInstructions>();
  }

  /// Those that came to the hook together.
  CF_DEVICE unsigned lanes() const { return Lanes; }
  CF_DEVICE bool isFirstLane() const {
    return (lanes() & detail::lanesBelow()) == 0;
  }
  /// Whether the instruction takes effect in this lane, or the branch is taken.
  CF_DEVICE bool guard() const { return detail::input<abi::Guard>() != 0; }

  /// Within its space, unless the access is generic.
  CF_DEVICE unsigned long long address() const {
    return detail::inputPair<abi::Address>();
  }
  CF_DEVICE unsigned width() const { return detail::input<abi::SiteWidth>(); }
  CF_DEVICE Space space() const {
    if (!IsGeneric)
      return static_cast<Space>(detail::input<abi::SiteSpace>());
#if __CUDA_ARCH__ >= 900
    const bool IsShared = __isClusterShared(pointer());
#else
    const bool IsShared = __isShared(pointer());
#endif
    return IsShared ? Shared : __isLocal(pointer()) ? Local : Global;
  }
  /// The address as a pointer, through which the hook can read. Null for
  /// constant memory.
  CF_DEVICE void *pointer() const {
    const unsigned In = IsGeneric ? Global : detail::input<abi::SiteSpace>();
    return In == Global   ? reinterpret_cast<void *>(address())
           : In == Shared ? __cvta_shared_to_generic(address())
           : In == Local  ? __cvta_local_to_generic(address())
                          : nullptr;
  }

  CF_DEVICE Shape resultShape() const { return shape(0); }
  CF_DEVICE Shape operandShape(unsigned Index) const {
    return shape(Index + 1);
  }
  /// The first bytes of an operand other than the address, from 0 to 2.
  template <typename T> CF_DEVICE T operand(unsigned Index) const {
    return Index == 0 ? detail::valueAt<T, abi::Operand>()
           : Index == 1
               ? detail::valueAt<T, abi::Operand + abi::WordsOfValue>()
               : detail::valueAt<T, abi::ValuesEnd - abi::WordsOfValue>();
  }
  template <typename T> CF_DEVICE T result() const {
    return detail::valueAt<T, abi::Result>();
  }
  /// Only where the guard holds.
  template <typename T> CF_DEVICE void setResult(const T &Value) const {
    static_assert(sizeof(T) <= 4 * abi::WordsOfValue,
                  "a value has at most 16 bytes");
    if (guard())
      detail::putResult<T>(detail::copyOf<detail::Words<T>>(Value));
  }

  /// Only in machine code: `reg<4>()` is R4.
  template <unsigned Number> CF_DEVICE unsigned reg() const {
    static_assert(Number < 255, "the last register is R254");
    return detail::latest<abi::Register + Number>();
  }
  template <unsigned Number> CF_DEVICE void setReg(unsigned Value) const {
    static_assert(Number < 255, "the last register is R254");
    detail::output<abi::Register + Number>(Value);
  }

  /// Adds 1 for this thread to the site's counter.
  template <unsigned Number> CF_DEVICE void count(Counter<Number>) const {
#ifdef __CF_PROBE_IN_IR
    __cf_add(Number, 1);
#else
    detail::output<abi::CountOne + Number>(0);
#endif
  }
  template <unsigned Number>
  CF_DEVICE void add(Counter<Number>, unsigned long long Amount) const {
#ifdef __CF_PROBE_IN_IR
    __cf_add(Number, Amount);
#else
#if __CUDA_ARCH__ >= 800
    // One lane adds what is small for all.
    const unsigned Small = Amount >> 26 == 0 ? Amount : 0;
    const unsigned Here = __activemask();
    const unsigned Sum = __reduce_add_sync(Here, Small);
    Amount = Amount - Small + ((Here & detail::lanesBelow()) == 0 ? Sum : 0);
#endif
    if (Amount != 0)
      asm volatile(
          "st.volatile.shared.u64 [%0+%1], %2;" ::"r"(detail::ownLane()),
          "n"(detail::Marker<abi::CountMany + Number>), "l"(Amount));
#endif
  }

private:
  CF_DEVICE Shape shape(unsigned Index) const {
    const unsigned Byte = detail::input<abi::SiteShapes>() >> 8 * Index & 0xff;
    return {static_cast<Type>(Byte % (1 << abi::TypeBits)),
            Byte >> abi::TypeBits};
  }

  bool IsGeneric;
  unsigned Lanes = __activemask();
};

/// Streams a record to the host. The warp waits while there is no room.
template <typename T> CF_DEVICE void send(const T &Record) {
  detail::sendWords(detail::Record<T>::Kind,
                    detail::copyOf<detail::Words<T>>(Record).At);
}

namespace detail {

CF_DEVICE Argument argument(Name Given) {
  return argument(Given.Kind, Given.Site);
}
CF_DEVICE Argument argument(double Given) {
  return argument(abi::Real, __double_as_longlong(Given));
}
CF_DEVICE Argument argument(float Given) { return argument(double{Given}); }
template <typename T> CF_DEVICE Argument argument(T *Given) {
  return argument(abi::Pointer, reinterpret_cast<unsigned long long>(Given));
}
template <typename T> CF_DEVICE Argument argument(T Given) {
  return argument(abi::Whole, static_cast<long long>(Given));
}

template <typename... Ts>
CF_DEVICE void print(const char *Format, Ts... Arguments) {
  const Argument All[] = {argument(Format), argument(Arguments)...};
  sendWords(abi::PrintKind, copyOf<Words<decltype(All)>>(All).At);
}

template <unsigned Classes, unsigned Spaces, bool IsGeneric>
CF_DEVICE bool enter() {
  const Site Here(IsGeneric);
#ifdef __CF_PROBE_IN_IR
  if ((Classes & KernelEnd) != 0 && Here.is(KernelEnd) && !Here.guard())
    return false;
#else
  // Behind this test, ptxas does not take the whole warp to be here.
  if (ownLane() == 0)
    return false;
  output<abi::Start>(0);
#endif
  return !IsGeneric || Spaces == 0 || (Here.space() & Spaces) != 0;
}

/// Overloads number the counters, since NVRTC has no __COUNTER__.
template <unsigned Number> struct Rank : Rank<Number - 1> {
  static constexpr unsigned Value = Number;
};
template <> struct Rank<0> {
  static constexpr unsigned Value = 0;
};

} // namespace detail
} // namespace cf::probe

/// The host formats it, and nothing is dropped.
#define printf(...) ::cf::probe::detail::print(__VA_ARGS__)

#ifdef __CF_PROBE_IN_IR
#define CF_ENTRY extern "C" __device__
#define CF_ENDING_ENTRY(Function, ...)
#else
#define CF_ENTRY extern "C" __global__
// Nothing folds a site's facts into machine code, so an EXIT with a guard has
// an entry of its own.
#define CF_ENDING_ENTRY(Function, ...)                                         \
  CF_ENTRY void __cf_ending_##Function() {                                     \
    using namespace cf::probe;                                                 \
    if (detail::enter<0, 0, false>() && Site(false).guard())                   \
      if constexpr (((__VA_ARGS__).Classes & KernelEnd) != 0)                  \
        Function(Site(false));                                                 \
  }
#endif

#define CF_HOOK_ENTRY(Entry, Function, IsGeneric, ...)                         \
  CF_ENTRY void Entry() {                                                      \
    using namespace cf::probe;                                                 \
    if (detail::enter<(__VA_ARGS__).Classes, (__VA_ARGS__).Spaces,             \
                      IsGeneric>())                                            \
      if constexpr (!IsGeneric || ((__VA_ARGS__).Classes & Access) != 0)       \
        Function(Site(IsGeneric));                                             \
  }

/// Runs `void Function(Site)` at each site that the Where selects.
#define CF_HOOK(Function, ...)                                                 \
  CF_HOOK_ENTRY(__cf_hook_##Function, Function, false, __VA_ARGS__)            \
  CF_HOOK_ENTRY(__cf_generic_##Function, Function, true, __VA_ARGS__)          \
  CF_ENDING_ENTRY(Function, __VA_ARGS__)                                       \
  extern "C" {                                                                 \
  __device__ cf::probe::Where __cf_where_##Function = __VA_ARGS__;             \
  }                                                                            \
  static_assert(true, "")

__host__ __device__ cf::probe::detail::Rank<0>
    __cf_counters(cf::probe::detail::Rank<0>);

/// A counter for each site, which reports show as a column.
#define CF_COUNTER(Name)                                                       \
  constexpr unsigned __cf_number_##Name =                                      \
      decltype(__cf_counters(cf::probe::detail::Rank<32>()))::Value;           \
  __host__ __device__ cf::probe::detail::Rank<__cf_number_##Name + 1>          \
      __cf_counters(cf::probe::detail::Rank<__cf_number_##Name + 1>);          \
  extern "C" {                                                                 \
  __device__ unsigned __cf_counter_##Name = __cf_number_##Name + 1;            \
  }                                                                            \
  constexpr cf::probe::Counter<__cf_number_##Name> Name {}

#define CF_HOST_ONLY(Macro)                                                    \
  static_assert(false, Macro " belongs in the #else of #ifdef __CUDA_ARCH__")
#define CF_BEFORE_LAUNCH(Function) CF_HOST_ONLY("CF_BEFORE_LAUNCH")
#define CF_AFTER_LAUNCH(Function) CF_HOST_ONLY("CF_AFTER_LAUNCH")
#define CF_AT_EXIT(Function) CF_HOST_ONLY("CF_AT_EXIT")
#define CF_ON_RECORD(Type, Function) CF_HOST_ONLY("CF_ON_RECORD")
