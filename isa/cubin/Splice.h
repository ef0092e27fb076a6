// Replaces parts of some bytes, and says where the rest went.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace cf::cubin {

/// A view of bytes that must outlive it.
class Splice {
public:
  explicit Splice(std::string_view Old) : Old(Old) {}

  /// Part is a view into the old bytes, behind the parts replaced so far.
  void replace(std::string_view Part, std::string_view With) {
    const uint64_t Start = Part.data() - Old.data();
    New += Old.substr(Read, Start - Read);
    New += With;
    Read = Start + Part.size();
    Parts[Start] = {Read, New.size()};
    KeepsPlaces &= Part.size() == With.size();
  }

  [[nodiscard]] bool keepsPlaces() const { return KeepsPlaces; }
  /// By the old offsets of their starts.
  [[nodiscard]] const auto &parts() const { return Parts; }
  [[nodiscard]] std::string bytes() const {
    return std::string(New).append(Old.substr(Read));
  }

  /// The new offset for an old one. The inside of a part moves with its end.
  [[nodiscard]] uint64_t follow(uint64_t Offset) const {
    const auto Next = Parts.lower_bound(Offset);
    if (Next == Parts.begin())
      return Offset;
    const Ends &Last = std::prev(Next)->second;
    return Offset - Last.Old + Last.New;
  }

private:
  struct Ends {
    uint64_t Old = 0;
    uint64_t New = 0;
  };

  std::string_view Old;
  /// Stands for the old bytes up to Read.
  std::string New;
  uint64_t Read = 0;
  std::map<uint64_t, Ends> Parts;
  bool KeepsPlaces = true;
};

} // namespace cf::cubin
