#include "passes/frontend/Lessons.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace clang;

namespace cf::frontend {

Lessons::Lessons(const SourceManager &Sources, std::string File)
    : Sources(Sources), Path(std::move(File)) {
  if (auto Text = llvm::MemoryBuffer::getFile(Path))
    for (StringRef Line : llvm::split((*Text)->getBuffer(), '\n'))
      if (auto [Key, Detail] = Line.split('\t');
          !Key.empty() && !llvm::is_contained(Known[Key], Detail))
        Known[Key].emplace_back(Detail);
}

ArrayRef<std::string> Lessons::details(Lesson Kind, StringRef Subject) const {
  auto Found = Known.find((Twine(char(Kind)) + Subject).str());
  if (Found == Known.end())
    return {};
  return Found->second;
}

bool Lessons::mayConcern(SourceLocation At) {
  if (empty() || At.isInvalid())
    return false;
  const auto [Entry, IsNew] =
      Named.try_emplace(Sources.getFileID(Sources.getExpansionLoc(At)));
  if (IsNew) {
    const std::string Line = line(At);
    Entry->second = llvm::any_of(Known.keys(), [&](StringRef Key) {
      return Key.drop_front().starts_with(StringRef(Line).rsplit(':').first);
    });
  }
  return Entry->second;
}

void Lessons::learn(Lesson Kind, StringRef Subject, StringRef Detail) {
  if (Path.empty() || llvm::is_contained(details(Kind, Subject), Detail))
    return;
  std::error_code Failure;
  llvm::raw_fd_ostream Out(Path, Failure, llvm::sys::fs::OF_Append);
  if (!Failure)
    Out << char(Kind) << Subject << '\t' << Detail << '\n';
  Out.close();
  Out.clear_error();
  // So that this compilation meets all the errors that it can learn from.
  Sources.getDiagnostics().setErrorLimit(0);
}

std::string Lessons::place(SourceLocation At) const {
  std::string Name;
  for (SourceLocation Part :
       {Sources.getExpansionLoc(At), Sources.getSpellingLoc(At)})
    if (!Sources.isWrittenInScratchSpace(Part))
      Name += line(Part) + ":" +
              std::to_string(Sources.getSpellingColumnNumber(Part)) + " ";
  return Name;
}

std::string Lessons::line(SourceLocation At) const {
  At = Sources.getExpansionLoc(At);
  std::string Name;
  llvm::raw_string_ostream(Name).write_escaped(Sources.getBufferName(At))
      << ':' << Sources.getSpellingLineNumber(At);
  return Name;
}

} // namespace cf::frontend
