# Lowers markers for the GPU. A twin is an instrumented copy of a function, which
# the runtime launches in the original's place. KernelTwins and CalleeTwins copy
# each marked function once to count and once to trace. CountLowering turns count
# markers into registers and Flush adds those to memory; TraceLowering turns
# point markers into trace records. Both call the hooks of device/, which the
# HookLibrary links in as bitcode and inlines. DeviceImage then writes the plain
# PTX, the twins and the listing as one file for ptxas.

add_subdirectory(device)

cf_add_pass_library(cf_passes_twins
  USES cf_counting_hooks cf_passes_counters cf_rewrite_sass
  SOURCES
    CalleeTwins.cpp
    Choices.cpp
    CountLowering.cpp
    CounterStages.cpp
    CounterWords.cpp
    DeviceImage.cpp
    ExitSites.cpp
    FalseJoins.cpp
    Flush.cpp
    FullWords.cpp
    HookLibrary.cpp
    InvariantSlice.cpp
    KernelTwins.cpp
    TraceLowering.cpp
    TracedLoops.cpp
    TwinFunctions.cpp
    UnitEntries.cpp)
