// The host's side of a user's probe: its library, its sites, its variables on
// each device, and the rings that its records come through (abi/Probe.h).

#pragma once

#include "abi/Probe.h"
#include "rewrite/plan/ProbeImage.h"
#include "runtime/core/Session.h"
#include "runtime/core/Worker.h"

#include <deque>
#include <map>
#include <mutex>

namespace cf::runtime {

/// Any thread may call any member, and the probe's host code runs under one
/// lock. It is never destroyed.
class Probe {
public:
  /// One copy of the state, which a back end provides. It is never destroyed.
  class Memory {
  public:
    // False if the device cannot be reached.
    virtual bool read(std::span<char> State) = 0;
    virtual bool write(uint64_t Offset, std::string_view Bytes) = 0;

    uint32_t Device = 0;
    /// Of the state and of the ring, as kernels see them.
    uint64_t Address = 0;
    uint64_t RingAddress = 0;
    /// Zero at first.
    probe::abi::Ring *Records = nullptr;
    /// The words that the host has taken.
    std::atomic<uint64_t> Taken{0};
    /// The launches of the turn.
    uint64_t First = 0;
    uint64_t Last = 0;
    bool HasEnded = true;
    std::recursive_mutex Turns;

  protected:
    ~Memory() = default;
  };

  /// Throws Error if its host code cannot be loaded.
  Probe(Session &Owner, const profile::Probe &Info);

  [[nodiscard]] size_t stateBytes() const { return Image.State.size(); }
  [[nodiscard]] const std::string &path() const { return Info.Path; }
  /// Whether the back end must wait for each launch, and then call after().
  [[nodiscard]] bool waitsForLaunches() const {
    return Host && (Host->BeforeLaunch || Host->AfterLaunch);
  }

  void addKernel(const KnownKernel &Kernel);
  /// Gives it what its device's last copy held, or else the first values.
  bool attach(Memory &M);
  /// Keeps what it holds, since the device may go away.
  void fetch(Memory &M);

  // For each launch that begins, in this order; the last two in either. The
  // session makes the first and the last call.
  void noteBegin() {
    ++Begun;
    ++Running;
    Poller.wake();
  }
  /// The back end keeps the turn until after(), so that host code sees what
  /// this thread's launches did, and nothing of another's.
  using Turn = std::unique_lock<std::recursive_mutex>;
  [[nodiscard]] Turn before(Memory &M, const Launch &L);
  void after(Memory &M, const Launch &L);
  /// Tallies are empty unless it has counts.
  void noteEnd(const Launch &L, std::span<const uint64_t> Tallies);

  /// At the end of the process.
  void close();

private:
  struct Site : probe::SiteInfo {
    const profile::Probe *Of = nullptr;
    std::vector<const char *> OpcodeList;
    std::vector<uint64_t> Totals;
  };
  /// A device's variables, as they were last seen.
  struct Values {
    std::string State;
    bool IsStale = false;
    /// The launches that had begun when it was read.
    uint64_t Begun = 0;
  };

  void loadHostCode();
  /// Runs host code on copies of the variables, and stores what it changes.
  void withVariables(Values &Known, Memory *M,
                     void (*Run)(const probe::Launch &), const Launch *L);
  /// Whether there were any.
  bool takeRecords(Memory &M);
  void print(const Memory &From, std::span<const uint32_t> Words) const;
  Worker::Next poll();

  Session &Owner;
  const profile::Probe &Info;
  const rewrite::ProbeImage Image;
  probe::abi::Host *Host = nullptr;
  /// Those that host code has a copy of.
  std::vector<std::pair<const rewrite::ProbeImage::Variable *, char *>> Copies;
  Worker Poller;
  std::atomic<int64_t> Running{0};
  std::atomic<uint64_t> Begun{0};
  const int Process;

  /// Host code may end the process.
  std::recursive_mutex Mutex;
  std::deque<Site> Sites;
  std::map<uint64_t, Site *> SitesById;
  std::vector<Memory *> Memories;
  std::map<uint32_t, Values> ByDevice;
  bool IsClosed = false;
};

} // namespace cf::runtime
