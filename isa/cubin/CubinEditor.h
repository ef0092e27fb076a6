// A cubin that can be changed and written: its functions, with their symbols,
// relocations and attributes.

#pragma once

#include "isa/cubin/Attributes.h"
#include "isa/cubin/ElfEditor.h"

#include <map>
#include <optional>

namespace cf::cubin {

/// All of it throws FormatError.
class CubinEditor {
public:
  /// A section of code.
  struct Function {
    std::string Name;
    uint32_t Section = 0;
    uint32_t Symbol = 0;
    bool IsKernel = false;
    /// Several units may each have linked in a function of one name. All but
    /// the first of those are numbered here: `f$2`.
    std::string UniqueName = {};
  };

  struct Relocation {
    uint64_t Offset = 0;
    uint32_t Type = 0;
    uint32_t Symbol = 0;
    /// Without one, the relocated bytes hold it.
    std::optional<int64_t> Addend;

    auto operator<=>(const Relocation &) const = default;
  };

  struct Parameter {
    /// In constant bank 0.
    uint32_t Offset = 0;
    uint32_t Bytes = 0;
  };

  explicit CubinEditor(std::string_view Bytes);

  ElfEditor Elf;
  std::vector<llvm::ELF::Elf64_Sym> Symbols;

  /// 90 for sm_90.
  [[nodiscard]] uint32_t architecture() const { return Architecture; }
  [[nodiscard]] const std::vector<Function> &functions() const {
    return Functions;
  }
  /// For a function, its UniqueName.
  [[nodiscard]] const std::string &nameOf(uint32_t Symbol) const {
    return Names[Symbol];
  }
  /// The symbols of a section, apart from its own.
  [[nodiscard]] std::vector<uint32_t> symbolsIn(uint32_t Section) const;
  /// The sections that belong to another, by the start of their names.
  [[nodiscard]] std::vector<uint32_t> partsOf(uint32_t Section,
                                              std::string_view Prefix) const;

  /// By offset.
  [[nodiscard]] std::vector<Relocation> relocations(uint32_t Section) const;
  void setRelocations(uint32_t Section, const std::vector<Relocation> &All);

  [[nodiscard]] std::vector<Attribute> attributes(const Function &F) const;
  void setAttributes(const Function &F, const std::vector<Attribute> &All);

  /// For each thread.
  [[nodiscard]] std::optional<uint32_t> registers(const Function &F) const;
  [[nodiscard]] std::optional<uint32_t> frameBytes(const Function &F) const;
  void setRegisters(const Function &F, uint32_t Count);
  void growStack(const Function &Kernel, uint32_t Bytes);
  /// The size of its section whose name starts so, such as `.nv.shared`.
  [[nodiscard]] uint64_t bytesOfPart(const Function &F,
                                     std::string_view Prefix) const;
  [[nodiscard]] std::vector<Parameter> parameters(const Function &F) const;

  /// From sm_100 on, a cubin also holds its code in a portable form, from which
  /// nvlink and other chips make their own. The result has none, so that its
  /// machine code is what runs, but only on its very architecture.
  [[nodiscard]] std::string write();
  /// The file's flags once it has no portable form.
  [[nodiscard]] uint32_t flagsWithoutPortableCode() const;

private:
  [[nodiscard]] std::optional<uint32_t> figure(uint8_t Of,
                                               const Function &F) const;

  uint32_t Architecture = 0;
  std::vector<Function> Functions;
  std::vector<std::string> Names;
  std::multimap<uint32_t, uint32_t> SymbolsBySection;
  std::multimap<uint32_t, uint32_t> Parts;
  std::vector<Attribute> FileAttributes;
  /// By attribute and symbol, an index into those.
  std::map<std::pair<uint8_t, uint32_t>, size_t> Figures;
};

} // namespace cf::cubin
