// Takes the place of this folder's other files where the toolkit has no CUPTI.

#include "runtime/cupti/Measuring.h"

namespace cf::runtime::cupti {

void start() {
  Session::get().logOnce(
      LogLevel::Warn,
      "time, sass, stalls and hardware are not measured: Counterflow was built "
      "with a "
      "toolkit that lacks CUPTI; install it, and build Counterflow again");
}

void forgetParent() {}

NumberedCall::NumberedCall() = default;
NumberedCall::~NumberedCall() = default;

void noteLaunch(const Launch & /*L*/, bool /*IsSelected*/) {}

} // namespace cf::runtime::cupti
