// A pipe may never end, so it is read only as fast as the program takes it.

#include "report/commands/ReplayedInput.h"

#include "support/File.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cf::report {

static volatile std::sig_atomic_t Running = 0;

namespace {

/// Signals wait for as long as it lives.
struct HeldSignals {
  HeldSignals() {
    sigset_t All;
    sigfillset(&All);
    sigprocmask(SIG_BLOCK, &All, &Earlier);
  }
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &Earlier, nullptr); }
  HeldSignals(const HeldSignals &) = delete;
  HeldSignals &operator=(const HeldSignals &) = delete;

  sigset_t Earlier{};
};

} // namespace

/// The program gets the signals that it would get by itself, and its end is
/// then reported. The terminal sends it some already.
static pid_t startWithSignals(Subprocess Program) {
  const auto OnSignal = [](int Signal) {
    if (Signal == SIGINT || Signal == SIGQUIT || Signal == SIGPIPE)
      return;
    if (kill(Running, Signal) != 0) {
      std::signal(Signal, SIG_DFL);
      std::raise(Signal);
    }
  };
  Program.KeepsIgnoredSignals = true;
  // A signal can come when the program runs and we do not yet know its number.
  const HeldSignals Held;
  Program.BlockedSignals = &Held.Earlier;
  Running = Program.start();
  for (const int Signal :
       {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    if (std::signal(Signal, OnSignal) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
  return Running;
}

ReplayedInput::ReplayedInput(bool IsNeededAgain)
    : Start(lseek(STDIN_FILENO, 0, SEEK_CUR)),
      IsPipe(IsNeededAgain && Start < 0 && errno == ESPIPE &&
             !isatty(STDIN_FILENO)) {}

bool ReplayedInput::feed(int Pipe, pid_t Child, int &Status) {
  constexpr int PeriodMs = 20;
  std::array<char, 65536> Buffer;
  for (size_t Given = 0; Given < Seen.size() || !HasEnded;) {
    if (waitpid(Child, &Status, WNOHANG) == Child)
      return true;
    const bool HasMore = Given < Seen.size();
    pollfd Awaited =
        HasMore ? pollfd{Pipe, POLLOUT, 0} : pollfd{STDIN_FILENO, POLLIN, 0};
    if (poll(&Awaited, 1, PeriodMs) <= 0)
      continue;
    const ssize_t Size = HasMore
                             ? write(Pipe, &Seen[Given], Seen.size() - Given)
                             : read(STDIN_FILENO, Buffer.data(), Buffer.size());
    if (Size < 0 && (errno == EAGAIN || errno == EINTR))
      continue;
    if (HasMore && Size < 0)
      return false;
    if (HasMore)
      Given += Size;
    else if (Size > 0)
      Seen.append(Buffer.data(), Size);
    else
      HasEnded = true;
  }
  return false;
}

int ReplayedInput::run(Subprocess Program) {
  if (Start >= 0)
    lseek(STDIN_FILENO, Start, SEEK_SET);
  if (!IsPipe)
    return waitFor(startWithSignals(std::move(Program)));

  std::array<int, 2> Ends{};
  if (pipe2(Ends.data(), O_CLOEXEC) != 0)
    throwFileError("open", "a pipe");
  fcntl(Ends[1], F_SETFL, O_NONBLOCK);
  Program.Input = Ends[0];
  const pid_t Child = startWithSignals(std::move(Program));
  close(Ends[0]);
  int Status = 0;
  const bool IsOver = feed(Ends[1], Child, Status);
  close(Ends[1]);
  return IsOver ? Status : waitFor(Child);
}

} // namespace cf::report
