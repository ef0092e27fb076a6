// The line that a finding names. A header that only -I reaches is taken for a
// library's, and gives way to the line that calls it.

#pragma once

#include "report/model/SourceLines.h"

#include <map>
#include <set>

namespace cf::report {

class OwnLines {
public:
  /// Reads the text of the user's files.
  explicit OwnLines(const KernelProfile &K);

  /// For an instruction of the listing that counts on the line Users.
  [[nodiscard]] SourceLine of(uint32_t Position, SourceLine Users) const;

private:
  void findOwnFiles();
  void findCallers(const std::vector<CountedFunction> &Functions);

  const profile::Listing *Unit;
  std::set<const profile::SourceFile *> Own;
  /// By position, in a library's function that is not inlined: the one line
  /// from which all its calls came.
  std::map<uint32_t, SourceLine> CalledFrom;
};

/// The user's lines in the position's chain that lead to Inner, from it
/// outward.
std::vector<SourceLine> callersOf(const profile::Listing &Unit,
                                  uint32_t Position, SourceLine Inner);

/// ` (inside lib.h:3)`, or nothing if the lines are the same.
std::string describeInside(SourceLine Own, SourceLine Users);

/// Finds the own line that has the most of something.
class OwnLineSums {
public:
  explicit OwnLineSums(const OwnLines &Lines) : Lines(Lines) {}

  /// Returns the own line.
  SourceLine add(uint32_t Position, SourceLine Users, uint64_t Amount);

  struct Top {
    /// "No position" if nothing had a line.
    SourceLine Where;
    /// The line that has the most of its amount: itself, or a library's.
    SourceLine Users;
    uint64_t Amount = 0;
  };
  [[nodiscard]] Top top() const;

private:
  const OwnLines &Lines;
  std::map<SourceLine, std::map<SourceLine, uint64_t>> Sums;
};

} // namespace cf::report
