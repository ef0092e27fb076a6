#include "support/Process.h"

#include "support/Descriptor.h"
#include "support/Errors.h"
#include "support/Strings.h"

#include <array>
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cf {

namespace {

volatile std::sig_atomic_t Running = 0;
volatile std::sig_atomic_t Caught = 0;

void onSignal(int Signal) {
  Caught = Signal;
  if (Running > 0)
    kill(Running, Signal);
}

/// Reads to the end, and closes the pipe.
std::string drain(int Pipe, bool PassOn) {
  std::string Text;
  char Buffer[1 << 14];
  for (;;) {
    ssize_t Size = read(Pipe, Buffer, sizeof Buffer);
    if (Size < 0 && errno == EINTR && !Caught)
      continue;
    if (Size <= 0) {
      close(Pipe);
      return Text;
    }
    Text.append(Buffer, Size);
    if (PassOn)
      std::fwrite(Buffer, 1, Size, stderr);
  }
}

/// Both ends close on exec.
std::array<int, 2> openPipe() {
  std::array<int, 2> Ends{};
  if (pipe2(Ends.data(), O_CLOEXEC) != 0)
    throwFileError("open", "a pipe");
  return Ends;
}

/// Returns only if it fails. The tools have one thread, so the child of their
/// fork may do anything.
void become(const Subprocess &Program) {
  for (const int Signal : {SIGPIPE, SIGINT, SIGQUIT})
    if (!Program.KeepsIgnoredSignals)
      std::signal(Signal, SIG_DFL);
  sigprocmask(SIG_SETMASK, Program.BlockedSignals, nullptr);
  int Stream = 0;
  for (const int From : {Program.Input, Program.Output, Program.Errors}) {
    if (From >= 0)
      dup2(From, Stream);
    ++Stream;
  }
  for (const auto &[Name, Value] : Program.Environment)
    setenv(Name.c_str(), Value.c_str(), 1);
  std::vector<char *> Words;
  Words.reserve(Program.Words.size() + 1);
  for (const std::string &Word : Program.Words)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);
  if (Program.Folder.empty() || chdir(Program.Folder.c_str()) == 0)
    execvp(Words.front(), Words.data());
}

} // namespace

pid_t Subprocess::start() const {
  assert(!Words.empty());
  // The pipe stays empty if the program starts.
  const auto [From, To] = openPipe();
  const pid_t Child = fork();
  if (Child == 0)
    become(*this);
  if (Child <= 0) {
    const std::string_view Why = std::strerror(errno);
    [[maybe_unused]] const ssize_t Written = write(To, Why.data(), Why.size());
    if (Child == 0)
      _exit(1);
  }
  close(To);
  const std::string Problem = drain(From, /*PassOn=*/false);
  if (Problem.empty())
    return Child;
  if (Child > 0)
    waitFor(Child);
  const bool IsHere = Words.front().find('/') == std::string::npos &&
                      access(Words.front().c_str(), X_OK) == 0;
  throw Error("cannot run " + Words.front() + ": " + Problem +
              (IsHere ? "; write ./" + Words.front() : ""));
}

int waitFor(pid_t Child) {
  int Status = 0;
  while (waitpid(Child, &Status, 0) < 0 && errno == EINTR) {
  }
  return Status;
}

std::string describeStatus(int Status) {
  if (WIFSIGNALED(Status))
    return "was ended by signal " + std::to_string(WTERMSIG(Status)) + " (" +
           strsignal(WTERMSIG(Status)) + ")";
  return "exited with status " + std::to_string(WEXITSTATUS(Status));
}

std::string environment(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

void catchInterrupts() {
  for (int Signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    struct sigaction Action = {};
    sigaction(Signal, nullptr, &Action);
    if (Action.sa_handler == SIG_IGN)
      continue;
    Action.sa_handler = onSignal;
    sigaction(Signal, &Action, nullptr);
  }
}

/// The status in the result is as waitpid gives it.
static Outcome runAndCapture(Subprocess Program, Capture What) {
  if (Caught)
    throw Interrupted{Caught};
  const auto [From, To] = openPipe();
  if (What != Capture::Nothing)
    Program.Errors = To;
  if (What == Capture::Everything)
    Program.Output = To;
  pid_t Child = 0;
  try {
    Running = Child = Program.start();
  } catch (const Error &) {
    close(From);
    close(To);
    throw;
  }
  // The signal may have come while the child started.
  if (Caught)
    kill(Child, Caught);
  close(To);
  std::string Text = drain(From, What == Capture::Messages);
  const int Status = waitFor(Child);
  Running = 0;
  if (Caught)
    throw Interrupted{Caught};
  return {Status, std::move(Text)};
}

Outcome runProcess(const std::vector<std::string> &Words, Capture What) {
  auto [Status, Text] =
      runAndCapture({.Words = Words, .KeepsIgnoredSignals = true}, What);
  return {WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status),
          std::move(Text)};
}

std::string captureOutput(Subprocess Program) {
  const std::string Name = Program.Words.front();
  auto [Status, Text] = runAndCapture(std::move(Program), Capture::Everything);
  if (Status != 0)
    throw Error(Name + " " + describeStatus(Status) + ": " +
                std::string(split(trim(Text), '\n').back()));
  return Text;
}

} // namespace cf
