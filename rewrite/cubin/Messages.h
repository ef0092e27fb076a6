// What is wrong with a text, or worth a look, by its lines.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cf::rewrite {

struct Messages {
  enum Severity : uint8_t { Error, Warning, Note };
  struct Message {
    uint32_t Line = 0;
    Severity Is = Error;
    std::string Text;
  };

  /// Reading stops at this many errors.
  static constexpr size_t MostErrors = 20;

  std::vector<Message> All;
  size_t Errors = 0;

  void add(uint32_t Line, Severity Is, std::string Text) {
    if (Is != Error || ++Errors <= MostErrors)
      All.push_back({Line, Is, std::move(Text)});
  }
  [[nodiscard]] bool isFull() const { return Errors >= MostErrors; }
};

} // namespace cf::rewrite
