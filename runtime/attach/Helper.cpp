#include "runtime/attach/Helper.h"

#include "support/Descriptor.h"
#include "support/Errors.h"

#include <array>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace cf::runtime {
namespace {

/// A file in memory. Unlike a pipe, it needs no reader meanwhile.
class Stream {
public:
  explicit Stream(std::string_view Bytes = {}) {
    // The program may have closed its standard streams.
    const int Low = memfd_create("counterflow", MFD_CLOEXEC);
    Number = fcntl(Low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(Low);
    for (size_t Done = 0; Number >= 0 && Done < Bytes.size();) {
      const ssize_t Count =
          pwrite(Number, Bytes.data() + Done, Bytes.size() - Done, Done);
      if (Count <= 0)
        close(std::exchange(Number, -1));
      Done += Count;
    }
    if (Number < 0)
      throwFileError("make", "a file in memory");
  }
  ~Stream() { close(Number); }
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;

  [[nodiscard]] std::string read() const {
    std::string Bytes(std::max<off_t>(lseek(Number, 0, SEEK_END), 0), '\0');
    Bytes.resize(
        std::max<ssize_t>(pread(Number, Bytes.data(), Bytes.size(), 0), 0));
    return Bytes;
  }

  int Number = -1;
};

struct Job {
  std::vector<char *> Words;
  std::vector<char *> Environment;
  std::array<int, 3> Streams = {};
  int Failure = 0;
  int Status = -1;
};

/// A process that runs another program always signals its parent at its end. So
/// that parent is this one, which shares our memory and signals nobody.
int supervise(void *Given) {
  Job &J = *static_cast<Job *>(Given);
  std::signal(SIGCHLD, SIG_DFL);
  for (int Stream = 0; const int From : J.Streams)
    dup2(From, Stream++);
  sigset_t None;
  sigemptyset(&None);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setsigmask(&Attributes, &None);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t Child = 0;
  J.Failure = posix_spawn(&Child, J.Words[0], nullptr, &Attributes,
                          J.Words.data(), J.Environment.data());
  if (J.Failure == 0)
    waitpid(Child, &J.Status, 0);
  return 0;
}

} // namespace

std::string helperPath() {
  Dl_info Self{};
  dladdr(reinterpret_cast<void *>(helperPath), &Self);
  const std::string Library = Self.dli_fname;
  return Library.substr(0, Library.rfind('/')) + "/../../bin/counterflow";
}

HelperResult runHelper(std::vector<std::string> Arguments,
                       std::string_view Input) {
  constexpr size_t StackBytes = size_t{256} << 10;
  const Stream In(Input);
  const Stream Out;
  const Stream Errors;
  Arguments.insert(Arguments.begin(), helperPath());
  Job J{.Words = {},
        .Environment = {},
        .Streams = {In.Number, Out.Number, Errors.Number}};
  J.Words.reserve(Arguments.size() + 1);
  for (std::string &Word : Arguments)
    J.Words.push_back(Word.data());
  J.Words.push_back(nullptr);
  for (char **Entry = environ; Entry && *Entry; ++Entry)
    if (!std::string_view(*Entry).starts_with("LD_PRELOAD="))
      J.Environment.push_back(*Entry);
  J.Environment.push_back(nullptr);

  std::vector<char> Stack(StackBytes);
  sigset_t All;
  sigset_t Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  const pid_t Supervisor =
      clone(supervise, Stack.data() + Stack.size(), CLONE_VM | CLONE_VFORK, &J);
  if (Supervisor < 0)
    J.Failure = errno;
  else
    waitpid(Supervisor, nullptr, __WALL);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  if (J.Failure != 0)
    throw Error("cannot run " + Arguments[0] + ": " + std::strerror(J.Failure));
  return {J.Status == 0, Out.read(), Errors.read()};
}

} // namespace cf::runtime
