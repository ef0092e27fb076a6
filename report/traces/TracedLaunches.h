// The launches of a profile whose every request is in a file.

#pragma once

#include "profile/format/AddressFile.h"
#include "report/model/Profile.h"

#include <functional>

namespace cf::report {

struct TracedLaunch {
  const LaunchProfile *Launch = nullptr;
  const AddressTrace *Addresses = nullptr;
  /// For exports: its row in bbc.txt, or else its number, if those rise.
  uint64_t Id = 0;

  [[nodiscard]] std::string path() const;
  [[nodiscard]] const KernelProfile &kernel() const { return *Launch->Kernel; }
  [[nodiscard]] uint32_t warpsOfCta() const;

  /// Passes on the file's chunks, which fit the launch and its kernel. Throws
  /// FileError and FormatError.
  void
  forEachChunk(bool WantsMarks,
               const std::function<void(std::span<const profile::WarpRequest>)>
                   &Take) const;
};

struct TracedLaunches {
  /// Collection is `addresses` or `sass-trace`. Needs Profile::Launches.
  TracedLaunches(const Profile &P, std::string_view Collection);

  /// Throws Error, saying that What needs some, if there are none or a file is
  /// missing. Else it prints a note on those that are left out.
  void require(const std::string &What) const;

  std::vector<TracedLaunch> All;

private:
  std::string_view Collection;
  bool WasAsked = false;
  std::vector<std::string> LeftOut;
};

/// The chip gives each warp a region of local memory, in which its lanes' words
/// alternate. Region numbers the warp.
uint64_t placeInLocalMemory(uint64_t Region, uint32_t Lane, uint64_t Address);

} // namespace cf::report
