# The passes that tie host code to device code, before the optimiser runs.
# RegisterUnit tells the runtime of the file's kernels and their LaunchSites.
# The others supply what nvcc does and clang does not: managed variables,
# texture references, some kernel attributes, relocatable code that links,
# HostCalls left out, KernelStubs that check, and, after the optimiser,
# GridConstants and code for Families of chips.

cf_add_pass_library(cf_passes_host
  USES cf_passes_listing
  SOURCES
    Families.cpp
    GridConstants.cpp
    HostCalls.cpp
    KernelAttributes.cpp
    KernelStubs.cpp
    LaunchSites.cpp
    ManagedVariables.cpp
    RegisterUnit.cpp
    RelocatableCode.cpp
    SharedAddresses.cpp
    TextureReferences.cpp)
