// The members of a static library.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cf::cubin {

/// A view of bytes that must outlive it. All of it throws FormatError.
class Archive {
public:
  struct Member {
    std::string_view Name;
    std::string_view Bytes;
    /// With its header and padding.
    std::string_view Whole;
  };

  /// Also true for a thin one, which the constructor refuses.
  static bool isOne(std::string_view Bytes);

  explicit Archive(std::string_view Bytes);

  [[nodiscard]] const std::vector<Member> &members() const { return Members; }
  /// With other bytes, which define the same symbols, for some members.
  [[nodiscard]] std::string
  with(const std::map<size_t, std::string> &Replaced) const;

private:
  std::string_view Bytes;
  std::vector<Member> Members;
  /// The table of symbols, in which each has the offset of its member.
  Member Index;
};

} // namespace cf::cubin
