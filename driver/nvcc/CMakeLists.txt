# What it takes to pass for nvcc, beyond its options. For build systems there are
# answers to CMake's probes and a stand-in for the toolkit's folder.

cf_add_library(cf_driver_nvcc
  USES cf_driver_plan
  SOURCES
    CMakeProbes.cpp
    StandIn.cpp)
