// Prints one thread's values, for which ptxas takes all predicates.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(Holds);

__device__ void tell(Site Here) {
  if (Here.guard() && blockIdx.x == 0 && threadIdx.x == 3)
    printf("%s %*u %x %x %x\n", Here.opcode(), 4, Here.line(),
           Here.result<unsigned>(), Here.operand<unsigned>(0),
           Here.operand<unsigned>(1));
}
CF_HOOK(tell, after(Any));

__device__ void keep(Site Here) {
  const unsigned Value = Here.result<unsigned>();
  Here.add(Holds, Value);
  Here.setResult(Value);
  if (Value > 1)
    printf("%s %x %x %x %x\n", Here.opcode(), Value, 1, 2, 3);
}
CF_HOOK(keep, after(Any).opcodes("ISETP"));
