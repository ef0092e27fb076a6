// `ptxas -lineinfo` puts the PTX's text into the cubin, with a DWARF line table
// that points into it. That needs no directive in the PTX and changes no code.
// A second table leads to the source, if the PTX has lines.

#pragma once

#include "isa/cubin/Cubin.h"

#include <map>
#include <memory>
#include <set>
#include <string>

namespace cf::cubin {

/// The cubin's bytes must outlive it.
class LineTable {
public:
  static constexpr std::string_view SectionName = ".nv_debug_line_sass";

  static constexpr std::string_view SourceSectionName = ".debug_line";

  struct FileLine {
    /// All the PTX of a file, with a NUL for each line end, or the path of a
    /// source file. It is empty where no line applies.
    std::string_view Text;
    /// From 1.
    uint32_t Number = 0;
  };

  struct Frame {
    FileLine Where;
    /// The symbol of the inlined function that holds the line; empty for the
    /// outermost.
    std::string_view Function;
  };

  LineTable() = default;
  /// A cubin without a table gives an empty one. Throws FormatError.
  explicit LineTable(const Cubin &File, std::string_view Name = SectionName);

  /// Section is an index into Cubin::sections.
  [[nodiscard]] FileLine lineAt(uint32_t Section, uint64_t Offset) const;
  /// The calls that were inlined there, the outermost first, and that line.
  [[nodiscard]] std::vector<Frame> framesAt(uint32_t Section,
                                            uint64_t Offset) const;

private:
  struct Entry {
    Frame Own = {};
    /// A lower index, or 0.
    size_t Caller = 0;
  };

  [[nodiscard]] size_t entryAt(uint32_t Section, uint64_t Offset) const;

  /// The first has no line.
  std::vector<Entry> Entries = std::vector<Entry>(1);
  /// An index by section and offset, as one number. Each holds until the next.
  std::map<uint64_t, size_t> Lines;
  /// Copies of the table share them.
  std::shared_ptr<std::set<std::string>> Paths =
      std::make_shared<std::set<std::string>>();
};

} // namespace cf::cubin
