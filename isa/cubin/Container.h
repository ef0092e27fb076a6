// Any file with cubins in it: a cubin, a fat binary, an object of the host, a
// static or shared library, or a program.

#pragma once

#include "support/Errors.h"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cf::cubin {

/// The file is whole, but has neither cubins nor PTX, nor any other image.
struct NoGpuCode : FormatError {
  using FormatError::FormatError;
};

/// All of it throws FormatError, whose message does not name the file. Copies
/// share their bytes.
class Container {
public:
  struct Entry {
    /// 90 and `a` for sm_90a. The suffix may also be `f`, or 0; only a fat
    /// binary records an `f`.
    uint32_t Architecture = 0;
    char Suffix = 0;
    bool IsCompressed = false;
    /// Its object, in an archive.
    std::string Member;
  };

  /// Of the file. A cubin in a fat binary may have MaxPlainBytes.
  static constexpr uint64_t MaxBytes = uint64_t{4} << 30;

  explicit Container(std::string Bytes);
  /// Refuses a file of another kind, or too large, before it reads all of it.
  /// Also throws FileError.
  static Container read(const std::string &Path);

  /// In their order in the file.
  [[nodiscard]] const std::vector<Entry> &cubins() const;
  [[nodiscard]] bool hasPtx() const;
  /// Decompresses it, and so may be the first to find damage.
  [[nodiscard]] std::string cubin(size_t Index) const;

  /// The file with other cubins, for the same architectures, at these indices.
  [[nodiscard]] std::string
  with(const std::map<size_t, std::string> &Replaced) const;

private:
  struct Contents;
  std::shared_ptr<const Contents> File;
};

} // namespace cf::cubin
