// An executable or shared library as it lies in memory: what it imports, and
// the slots through which it reaches those symbols.

#pragma once

#include "runtime/core/FunctionRef.h"

#include <cstdint>
#include <link.h>
#include <optional>
#include <span>
#include <string_view>

namespace cf::runtime::gpu {

/// Valid for as long as the file stays loaded.
class LoadedFile {
public:
  struct Import {
    std::string_view Name;
    /// Holds the function's address, once the loader has bound it.
    void **Slot;
  };

  explicit LoadedFile(const dl_phdr_info &Info)
      : Path(Info.dlpi_name), Base(Info.dlpi_addr),
        Segments(Info.dlpi_phdr, Info.dlpi_phnum) {}

  /// No file is unloaded meanwhile. `Visit` must not call dlopen or dlsym.
  static void forEach(FunctionRef<void, const LoadedFile &> Visit);
  static std::optional<LoadedFile> holding(const void *Address);
  /// How many files have ever been loaded or unloaded; never 0.
  static uint64_t changes();

  /// The file's name without its folder; empty for the executable.
  [[nodiscard]] std::string_view name() const {
    return Path.substr(Path.rfind('/') + 1);
  }
  [[nodiscard]] uintptr_t base() const { return Base; }
  [[nodiscard]] bool holds(const void *Address) const;
  /// Whether it holds the address where nothing can be written.
  [[nodiscard]] bool holdsConstant(const void *Address) const;
  /// Whether it names the library of this name() as one that it needs.
  [[nodiscard]] bool needs(std::string_view Library) const;
  /// Searches all that the file cannot write.
  [[nodiscard]] bool hasText(std::string_view Text) const;

  /// Visits each slot for a function that the file does not define.
  void forEachImport(FunctionRef<void, const Import &> Visit) const;
  /// False if the loader binds the slot at its first use, and it has had none.
  [[nodiscard]] bool isBound(const Import &I) const {
    return *I.Slot && !holds(*I.Slot);
  }
  /// Whether it was linked with `-z now`.
  [[nodiscard]] bool isBoundAtOnce() const {
    return (entry(DT_FLAGS) & DF_BIND_NOW) != 0;
  }
  /// False if the slot cannot be written.
  [[nodiscard]] bool redirect(const Import &I, void *Function) const;

private:
  [[nodiscard]] const Elf64_Phdr *segmentOf(const void *Address) const;
  [[nodiscard]] std::span<const Elf64_Dyn> dynamicEntries() const;
  [[nodiscard]] uint64_t entry(int64_t Tag) const;
  template <typename T> const T *table(int64_t Tag) const;

  std::string_view Path;
  uintptr_t Base;
  std::span<const Elf64_Phdr> Segments;
};

} // namespace cf::runtime::gpu
