// How far an export has come. It draws only on a terminal. Any thread may
// advance it.

#pragma once

#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <mutex>
#include <unistd.h>
#include <utility>

namespace cf::report {

class ProgressBar {
public:
  explicit ProgressBar(uint64_t Total) : Total(Total) {}
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar() {
    if (Shown >= 0)
      std::fputs("\r\033[K", stderr);
  }

  void advance(uint64_t Amount) {
    constexpr int Width = 40;
    const std::scoped_lock Lock(Mutex);
    Done += Amount;
    const int Percent = std::min(100, static_cast<int>(percentOf(Done, Total)));
    if (!IsOnTerminal || std::exchange(Shown, Percent) == Percent)
      return;
    fmt::print(stderr, "\rExporting [{:{}}] {:3}%",
               std::string(Percent * Width / 100, '#'), Width, Percent);
  }

private:
  const bool IsOnTerminal = isatty(STDERR_FILENO);
  std::mutex Mutex;
  uint64_t Total;
  uint64_t Done = 0;
  int Shown = -1;
};

} // namespace cf::report
