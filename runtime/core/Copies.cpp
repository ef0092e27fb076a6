// Announces this copy of the runtime in an ELF note, and finds the primary copy
// by reading the notes of all loaded objects.

#include "runtime/core/Copies.h"

#include "runtime/core/Session.h"

#include <atomic>
#include <cstring>
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

namespace cf::runtime {

struct Copy {
  /// Copies share objects only if these two are equal. They stay first.
  const char *Version;
  const Platform *Where;
  Session &(*GetSession)();
  void *(*GetBackend)();
  PrivateHeap &(*GetHeap)();
};

extern const Copy ThisCopy asm("__cf_this_copy");
[[gnu::used]] constinit const Copy ThisCopy{
    COUNTERFLOW_VERSION, &ThisPlatform, localSession, localBackend, localHeap};

// The note's content is the distance from itself to ThisCopy, which needs no
// relocation at load time.
asm(R"(
  .pushsection .note.counterflow, "a", @note
  .balign 4
  .long 12, 4, 1
  .asciz "Counterflow"
  .long __cf_this_copy - .
  .popsection
)");

namespace {

constexpr std::string_view NoteOwner{"Counterflow\0", 12};

const Copy *findInNotes(const char *Notes, size_t Bytes, size_t Alignment) {
  const auto Align = [Alignment](size_t Offset) {
    return (Offset + Alignment - 1) & ~(Alignment - 1);
  };
  for (size_t At = 0; At + sizeof(ElfW(Nhdr)) <= Bytes;) {
    ElfW(Nhdr) Header;
    std::memcpy(&Header, Notes + At, sizeof Header);
    const size_t Owner = At + sizeof Header;
    const size_t Content = Align(Owner + Header.n_namesz);
    if (Content + Header.n_descsz > Bytes)
      break;
    if (std::string_view(Notes + Owner, Header.n_namesz) == NoteOwner) {
      int32_t Distance = 0;
      std::memcpy(&Distance, Notes + Content, sizeof Distance);
      return reinterpret_cast<const Copy *>(Notes + Content + Distance);
    }
    At = Align(Content + Header.n_descsz);
  }
  return nullptr;
}

struct Found {
  bool IsCpu;
  const Copy *Best = nullptr;
  /// Empty for the executable.
  const char *Library = "";
  bool HasOtherVersion = false;
};

int searchObject(dl_phdr_info *Object, size_t, void *Result) {
  Found &F = *static_cast<Found *>(Result);
  for (const ElfW(Phdr) &Segment :
       std::span(Object->dlpi_phdr, Object->dlpi_phnum)) {
    if (Segment.p_type != PT_NOTE)
      continue;
    const Copy *C = findInNotes(
        reinterpret_cast<const char *>(Object->dlpi_addr + Segment.p_vaddr),
        Segment.p_memsz, Segment.p_align == 8 ? 8 : 4);
    if (!C || C->Where->IsCpu != F.IsCpu)
      continue;
    if (std::strcmp(C->Version, ThisCopy.Version) != 0)
      F.HasOtherVersion = true;
    else if (!F.Best || C->Where->IsAttached())
      F = {F.IsCpu, C, Object->dlpi_name, F.HasOtherVersion};
  }
  return 0;
}

Found search(bool IsCpu = ThisPlatform.IsCpu) {
  Found F{IsCpu};
  dl_iterate_phdr(searchObject, &F);
  F.Best = F.Best ? F.Best : &ThisCopy;
  return F;
}

const Copy &primaryCopy() {
  // No lock: one would be taken both inside and outside the loader's.
  static constinit std::atomic<const Copy *> Primary{nullptr};
  if (const Copy *Known = Primary.load(std::memory_order_acquire))
    return *Known;
  const Found F = search();
  if (*F.Library)
    dlopen(F.Library, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  Primary.store(F.Best, std::memory_order_release);
  return *F.Best;
}

} // namespace

Session &primarySession() { return primaryCopy().GetSession(); }
void *primaryBackend() { return primaryCopy().GetBackend(); }
PrivateHeap &primaryHeap() { return primaryCopy().GetHeap(); }

Session &launchingSession() {
  const Copy *OfCpu = search(/*IsCpu=*/true).Best;
  return OfCpu->Where->IsCpu ? OfCpu->GetSession() : primarySession();
}

bool hasCopyOfOtherVersion() { return search().HasOtherVersion; }

void callAtProcessExit(void (*Handler)(void *), void *Argument) {
  ::abi::__cxa_atexit(Handler, Argument, nullptr);
}

} // namespace cf::runtime
