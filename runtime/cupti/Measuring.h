// CF_COLLECT=time, sass, stalls and hardware: what the GPU back end tells
// CUPTI's side.
//
// CUPTI sees every launch of the process, libraries' included, but knows no
// launch numbers or listings. The back end knows those, for the launches that
// pass its wrappers. The two meet on the launching thread.

#pragma once

#include "runtime/core/Session.h"

namespace cf::runtime::cupti {

/// Loads CUPTI, or says why it cannot. Once, before the program uses CUDA.
void start();

/// For the child of a fork, which has no part in its parent's contexts.
void forgetParent();

/// Lives while a thread is in a call that launches kernels with numbers.
class NumberedCall {
public:
  NumberedCall();
  ~NumberedCall();
  NumberedCall(const NumberedCall &) = delete;
  NumberedCall &operator=(const NumberedCall &) = delete;

  struct Numbered {
    Launch What;
    bool IsSelected = false;
  };

  /// A graph's launches come before the driver is called, a lone kernel's
  /// after.
  std::vector<Numbered> Launches;
  /// CUPTI's number for the driver's call; 0 until that is made.
  uint32_t Correlation = 0;
};

/// Adds the launch to the thread's NumberedCall.
void noteLaunch(const Launch &L, bool IsSelected);

} // namespace cf::runtime::cupti
