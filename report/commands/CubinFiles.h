// What the `cubin` commands share.

#pragma once

#include "isa/cubin/CubinEditor.h"
#include "isa/sass/codec/Assembler.h"
#include "report/commands/Commands.h"
#include "report/model/ProgramCode.h"

namespace cf::report {

/// One for each architecture, made when it is first needed.
class Assemblers {
public:
  sass::Assembler &of(uint32_t Architecture);

private:
  std::map<uint32_t, sass::Assembler> All;
};

/// Throws Error for one of NVIDIA's closed libraries, whose licence forbids
/// taking them apart.
void refuseClosedLibrary(const std::string &Path);

struct SelectedCubin {
  size_t Index = 0;
  const cubin::Container::Entry &Entry;
  const std::string &Bytes;
  const cubin::CubinEditor &File;
  /// Those that --kernel selects, but neither twins nor NVIDIA's device
  /// runtime.
  std::vector<cubin::CubinEditor::Function> Functions;
};

/// Calls Use for each cubin that --arch selects, one at a time. Throws Error if
/// --kernel matches nothing in them.
void forEachCubin(const CommandOptions &Options,
                  const std::function<void(const SelectedCubin &)> &Use);

/// As forEachCubin, for those with selected functions that can be disassembled.
/// Throws Error if there is none.
void forEachReadableCubin(
    const CommandOptions &Options,
    const std::function<void(const SelectedCubin &)> &Use);

/// The image with those of the functions in Options.Text that it holds; empty
/// if it holds none. It reports as `cubin insert` does.
std::string replaceIn(const cubin::Container &Image,
                      const CommandOptions &Options);

/// Throws Error if -o names an input.
void refuseToOverwriteInputs(const CommandOptions &Options);
/// A file appears whole or not at all. It is executable if Like is.
void writeResult(const std::string &Target, std::string_view Bytes,
                 const std::string &Like = {});

} // namespace cf::report
