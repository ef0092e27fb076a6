# What a profile is made of, apart from how it is stored. The plugin makes a
# Listing of each unit: its PTX, source positions and flow graphs, with counters
# on the edges that CounterPlacement chose. A run adds a Launch for each kernel
# launch (Run.h), whose counters FlowSolver turns into a count for every block.
# WarpFigures.h and Measurements.h hold what the other collections add.

cf_add_library(cf_model
  USES cf_abi cf_ptx
  SOURCES
    CounterPlacement.cpp
    FlowSolver.cpp
    Linking.cpp
    Listing.cpp
    Run.cpp
    SourceFiles.cpp
    Tallies.cpp)
