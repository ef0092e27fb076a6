// Cures that would change a sound program, and so are applied only where an
// error has called for them. A failed compilation adds them to a file, and the
// driver compiles again for as long as that file grows.

#pragma once

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringMap.h"

namespace cf::frontend {

enum class Lesson : char {
  /// The function at a place is for both spaces, as far as this side goes.
  SharedOnHost = 'H',
  SharedOnDevice = 'D',
  /// Functions of this name that differ in their spaces are overloads.
  Overloaded = 'O',
  /// The tokens from a place to another go through a function of lenience.h.
  Wrapped = 'W',
  /// `extern` means `static` for the variable that is named at a place.
  Static = 'S',
  /// For the driver: the file needs this flag.
  Flag = 'F',
};

class Lessons {
public:
  /// With no path, nothing is known and nothing is learnt.
  Lessons(const clang::SourceManager &Sources, std::string Path);

  bool empty() const { return Known.empty(); }
  /// Whether any names the file of this token. It is cheap enough for each.
  bool mayConcern(clang::SourceLocation At);
  bool has(Lesson Kind, llvm::StringRef Subject) const {
    return !details(Kind, Subject).empty();
  }
  /// One for each time that it was learnt, the oldest first.
  llvm::ArrayRef<std::string> details(Lesson Kind,
                                      llvm::StringRef Subject) const;
  void learn(Lesson Kind, llvm::StringRef Subject, llvm::StringRef Detail = "");

  // Names for a token and for its line that hold in the next compilation.
  std::string place(clang::SourceLocation At) const;
  std::string line(clang::SourceLocation At) const;

private:
  const clang::SourceManager &Sources;
  std::string Path;
  llvm::StringMap<llvm::SmallVector<std::string, 1>> Known;
  llvm::DenseMap<clang::FileID, bool> Named;
};

} // namespace cf::frontend
