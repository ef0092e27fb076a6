#include "runtime/attach/Images.h"

#include "runtime/link/NvidiaFiles.h"
#include "support/Bytes.h"

#include <cstring>
#include <execinfo.h>

namespace cf::runtime::gpu {
namespace {

template <typename T> T readAt(const void *Start, size_t Offset = 0) {
  T Value;
  std::memcpy(&Value, static_cast<const char *>(Start) + Offset, sizeof Value);
  return Value;
}

size_t sizeOfCubin(const void *Start) {
  const auto Header = readAt<Elf64_Ehdr>(Start);
  size_t End = std::max(Header.e_phoff + (Header.e_phnum * sizeof(Elf64_Phdr)),
                        Header.e_shoff + (Header.e_shnum * sizeof(Elf64_Shdr)));
  for (size_t Index = 0; Index < Header.e_shnum; ++Index)
    // Some of NVIDIA's own types have a size, and no bytes.
    if (const auto S = readAt<Elf64_Shdr>(
            Start, Header.e_shoff + (Index * sizeof(Elf64_Shdr)));
        S.sh_type != SHT_NOBITS && S.sh_type < SHT_LOPROC)
      End = std::max(End, S.sh_offset + S.sh_size);
  return End;
}

/// The driver is given no size, and finds it in the same way.
std::string_view measure(const void *Start) {
  struct FatBinaryHeader {
    uint32_t Magic;
    uint16_t Version;
    uint16_t HeaderSize;
    uint64_t Size;
  };
  const auto *Text = static_cast<const char *>(Start);
  if (std::strncmp(Text, ELFMAG, SELFMAG) == 0)
    return {Text, sizeOfCubin(Start)};
  if (std::strncmp(Text, "\x50\xed\x55\xba", sizeof(uint32_t)) != 0)
    return Text;
  const auto Header = readAt<FatBinaryHeader>(Start);
  return {Text, Header.HeaderSize + Header.Size};
}

std::string_view closedLibraryOf(const std::optional<LoadedFile> &File) {
  const NvidiaLibrary *Library = File ? nvidiaLibraryIn(*File) : nullptr;
  return Library ? Library->Name : "";
}

/// These libraries also unpack and compile code on the heap.
std::string_view closedLibraryOnStack() {
  std::array<void *, 32> Frames{};
  for (void *Frame :
       std::span(Frames).first(backtrace(Frames.data(), Frames.size())))
    if (const auto Name = closedLibraryOf(LoadedFile::holding(Frame));
        !Name.empty())
      return Name;
  return {};
}

unsigned long long currentContextId() {
  CUcontext Current = nullptr;
  unsigned long long Id = 0;
  driver().cuCtxGetCurrent.ignoringFailure(&Current);
  driver().cuCtxGetId.ignoringFailure(Current, &Id);
  return Id;
}

} // namespace

Image::Image(const void *Given, bool MayRefer) {
  if (strnlen(static_cast<const char *>(Given), 4) == 4 &&
      readAt<uint32_t>(Given) == FatBinaryWrapper::Signature)
    Given = readAt<FatBinaryWrapper>(Given).Data;
  const std::optional<LoadedFile> File = LoadedFile::holding(Given);
  ClosedLibrary = File ? closedLibraryOf(File) : closedLibraryOnStack();
  if (!ClosedLibrary.empty())
    return;
  if (File && MayRefer && File->holdsConstant(Given))
    InFile = Given;
  else
    Copy = measure(Given);
}

std::string_view Image::bytes() const {
  return InFile && LoadedFile::holding(InFile) ? measure(InFile) : Copy;
}

uint64_t Image::hash() const {
  if (Hash == 0)
    Hash = hashBytes(bytes());
  return Hash;
}

void Images::add(CUmodule Module, std::shared_ptr<Image> Code) {
  const unsigned long long Context = currentContextId();
  const std::scoped_lock Lock(Mutex);
  ByHandle[Module] = {std::move(Code), Context};
}

void Images::add(CUlibrary Library, std::shared_ptr<Image> Code) {
  const std::scoped_lock Lock(Mutex);
  ByHandle[Library] = {std::move(Code)};
}

void Images::addModuleOf(CUlibrary Library, CUmodule Module) {
  const unsigned long long Context = currentContextId();
  const std::scoped_lock Lock(Mutex);
  if (const auto Found = ByHandle.find(Library); Found != ByHandle.end())
    ByHandle[Module] = {Found->second.Code, Context};
}

void Images::addKernelOf(CUlibrary Library, CUkernel Kernel, std::string Name) {
  const std::scoped_lock Lock(Mutex);
  if (const auto Found = ByHandle.find(Library); Found != ByHandle.end())
    Kernels[std::move(Name)][Kernel] = Found->second.Code;
}

void Images::remove(const void *ModuleOrLibrary) {
  const std::scoped_lock Lock(Mutex);
  const auto Found = ByHandle.find(ModuleOrLibrary);
  if (Found == ByHandle.end())
    return;
  const std::shared_ptr<Image> Gone = Found->second.Code;
  Gone->IsUnloaded = true;
  ByHandle.erase(Found);
  // Only a library with kernels or modules in use is held elsewhere.
  if (Gone.use_count() == 1)
    return;
  std::erase_if(ByHandle,
                [&](auto &Entry) { return Entry.second.Code == Gone; });
  for (auto Named = Kernels.begin(); Named != Kernels.end();) {
    std::erase_if(Named->second,
                  [&](auto &Entry) { return Entry.second == Gone; });
    Named = Named->second.empty() ? Kernels.erase(Named) : std::next(Named);
  }
}

std::shared_ptr<Image> Images::find(CUmodule Module, CUfunction Function,
                                    const std::string &Name) {
  const unsigned long long Context = currentContextId();
  std::unique_lock Lock(Mutex);
  if (const auto Found = ByHandle.find(Module);
      Found != ByHandle.end() && Found->second.Context == Context)
    return Found->second.Code;
  const auto Named = Kernels.find(Name);
  if (Named == Kernels.end())
    return nullptr;
  const auto Candidates = Named->second;
  Lock.unlock();
  for (const auto &[Kernel, Code] : Candidates)
    if (CUfunction Own = nullptr;
        driver().cuKernelGetFunction(&Own, Kernel) == CUDA_SUCCESS &&
        Own == Function)
      return Code;
  return nullptr;
}

Images &images() {
  static auto *const Instance = new Images;
  return *Instance;
}

} // namespace cf::runtime::gpu
