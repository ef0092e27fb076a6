// The contract between a probe and all that runs it. Probes get it through
// <counterflow/probe.h>, where NVRTC offers no standard library.
//
// For a hook `f`, the probe's device code has the constant __cf_where_f, and
// the functions __cf_hook_f and, for a generic address, __cf_generic_f. For
// machine code it also has __cf_ending_f. They reach their site through
// numbered words: in IR by calls of __cf_input and its kin, and in machine code
// by accesses to shared memory from FirstMarker on. Each copy of a hook has
// those replaced.

#pragma once

#ifdef __CUDACC__
#define CF_ANYWHERE __host__ __device__
#else
#define CF_ANYWHERE
#endif

// NOLINTBEGIN(performance-enum-size): these are words of the device's.
namespace cf::probe {

/// Kinds of sites, to be joined with `|`.
enum Class : unsigned {
  Load = 1 << 0,
  Store = 1 << 1,
  Atomic = 1 << 2,
  Branch = 1 << 3,
  Call = 1 << 4,
  Barrier = 1 << 5,
  Float = 1 << 6,
  Integer = 1 << 7,
  Other = 1 << 8,
  KernelStart = 1 << 9,
  KernelEnd = 1 << 10,
  Block = 1 << 11,

  Access = Load | Store | Atomic,
  Any = KernelStart - 1,
};

enum Space : unsigned {
  Global = 1 << 0,
  Shared = 1 << 1,
  Local = 1 << 2,
  Constant = 1 << 3,
  /// Only until the address tells.
  Generic = 1 << 4,
};

/// What the elements of a value are.
enum class Type : unsigned { None, Bits, F16, BF16, F32, F64 };

/// Says where a hook runs.
struct Where {
  enum Time : unsigned { Before, After, Instead };

  Time When = Before;
  unsigned Classes = 0;
  unsigned Spaces = 0;
  char Opcodes[256] = {};
  char Kernels[256] = {};
  char Lines[256] = {};
  unsigned IsNarrowedTwice = 0;

  [[nodiscard]] CF_ANYWHERE constexpr Where in(unsigned Wanted) const {
    Where Narrowed = *this;
    Narrowed.IsNarrowedTwice |= Spaces != 0;
    Narrowed.Spaces = Wanted;
    return Narrowed;
  }
  [[nodiscard]] CF_ANYWHERE constexpr Where opcodes(const char *List) const {
    return with(&Where::Opcodes, List);
  }
  [[nodiscard]] CF_ANYWHERE constexpr Where kernels(const char *Pattern) const {
    return with(&Where::Kernels, Pattern);
  }
  [[nodiscard]] CF_ANYWHERE constexpr Where lines(const char *Place) const {
    return with(&Where::Lines, Place);
  }

private:
  [[nodiscard]] CF_ANYWHERE constexpr Where with(char (Where::*Field)[256],
                                                 const char *Text) const {
    Where Narrowed = *this;
    Narrowed.IsNarrowedTwice |= (this->*Field)[0] != 0;
    for (unsigned At = 0; At == 0 || Text[At - 1] != 0; ++At)
      (Narrowed.*Field)[At] = Text[At];
    return Narrowed;
  }
};

/// A site, as host code sees it.
struct SiteInfo {
  unsigned long long Id;
  const char *Hook;
  const char *Kernel;
  const char *Opcode;
  /// Empty, with line 0, if the code has no lines.
  const char *File;
  unsigned Line;
  Class Is;
  /// Of a block: the opcodes of its instructions.
  const char *const *Opcodes;
  unsigned Instructions;
};

struct Launch {
  const char *Kernel;
  /// As in reports.
  unsigned long long Number;
  unsigned Grid[3];
  unsigned Block[3];
  unsigned Device;
  /// After it: the numbers of the launches that ran together, as a graph's do.
  unsigned long long First;
  unsigned long long Last;
};

namespace abi {

inline constexpr unsigned MostOperands = 3;
inline constexpr unsigned WordsOfValue = 4;
inline constexpr unsigned MostCounters = 16;

enum Word : unsigned {
  /// Two words.
  SiteId = 0,
  SiteLine = 2,
  SiteClass,
  SiteSpace,
  SiteWidth,
  SiteInstructions,
  /// A byte for the result, and then one for each operand: its bytes, above 3
  /// bits for its Type.
  SiteShapes,
  Guard,
  /// Two words.
  Address,
  /// The first that a hook can also write.
  Result = Address + 2,
  Operand = Result + WordsOfValue,
  ValuesEnd = Operand + (MostOperands * WordsOfValue),

  // These are only in machine code. A store to the first adds 1 to a counter,
  // and one of 64 bits to the second adds those.
  CountOne = ValuesEnd,
  CountMany = CountOne + MostCounters,
  /// The hook's own code starts at a store to this.
  Start = CountMany + MostCounters,
  Register,
  WordsEnd = Register + 255,
};
inline constexpr unsigned TypeBits = 3;

/// Far beyond real shared memory, and too far apart to be joined.
inline constexpr unsigned FirstMarker = 0x700000;
inline constexpr unsigned MarkerStep = 64;

//===--- Records ----------------------------------------------------------===//
//
// Lanes that send together take their place in a ring from Control::Head, wait
// until the host has made room, and write a batch: its kind, its words for each
// lane above 8 bits for its lanes, and then the first word of each lane, the
// second, and so on. Above its 32 bits, each word has the number of its lap.

inline constexpr unsigned RingBits = 20;
inline constexpr unsigned long long RingWords = 1ULL << RingBits;
inline constexpr unsigned BatchHeaderWords = 2;
inline constexpr unsigned MostRecordWords = 128;

/// In pinned host memory.
struct Ring {
  unsigned long long Words[RingWords];
  /// The first place for which there is no room yet.
  unsigned long long Limit;
};

/// The probe's variable __cf_control.
struct Control {
  unsigned long long Head;
  /// What some lane has seen of Ring::Limit.
  unsigned long long Limit;
  Ring *Records;
  /// The lanes that take no place add here, which spares them a branch.
  unsigned long long Idle[32] = {};
};

/// The kind of a printf. For its format and each argument, it has an
/// ArgumentKind and 64 bits.
inline constexpr unsigned PrintKind = 0;
enum ArgumentKind : unsigned {
  Whole,
  Real,
  Pointer,
  /// These have a site's id.
  KernelOf,
  OpcodeOf,
  FileOf,
};

//===--- Host code --------------------------------------------------------===//

/// The probe's library has one, as __cf_host.
struct Host {
  // The library fills these in as it is loaded.
  void (*BeforeLaunch)(const Launch &);
  void (*AfterLaunch)(const Launch &);
  void (*AtExit)();
  /// False if nothing takes that kind.
  bool (*Take)(unsigned Kind, const void *Record);
  /// Runs its destructors, which would otherwise come before AtExit.
  void (*Destroy)();

  // The runtime fills in the rest.
  void *Owner;
  /// Null past the last.
  const SiteInfo *(*SiteAt)(void *Owner, unsigned long long Index);
  const SiteInfo *(*SiteOf)(void *Owner, unsigned long long Id);
  unsigned long long (*TotalOf)(const SiteInfo &Site, const char *Counter);
};

} // namespace abi
} // namespace cf::probe
// NOLINTEND(performance-enum-size)
