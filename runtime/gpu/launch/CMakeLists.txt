# One launch, from a kernel's handle to its counts, for any kind of twin.
# KernelHandles leads to a Context and a LoadedKernel, which came from a
# KernelSource. A CountedLaunch lets the kernel's Twins choose an
# InstrumentedKernel, and gives that a Slot for its counters. PendingLaunches
# waits for the sums, and has the twin report them to the session. The Relay
# lets each launch of a row publish the one before.

cf_add_library(cf_gpu_launch OBJECT
  USES cf_gpu_driver
  SOURCES Context.cpp CountedLaunch.cpp KernelHandles.cpp LoadedKernel.cpp
    PendingLaunches.cpp ProbeMemory.cpp Relay.cpp Residency.cpp SlotPool.cpp
    StackLimit.cpp)
