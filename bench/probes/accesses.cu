// A counting hook on each global access.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Accesses);

__device__ void count(Site Here) {
  if (Here.guard())
    Here.count(Accesses);
}
CF_HOOK(count, before(Access).in(Global));
