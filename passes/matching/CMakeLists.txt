# Gives a function's late IR the control flow of its plain PTX, so that a counter
# in the IR counts a block of the listing. matchFlow first applies the branches
# that instruction selection made (SwitchPaths, SelectedBranches) and those of
# inline PTX (lifting/). It then walks IR and PTX in step (PairedWalk), and
# copies the blocks that the back end copied.
# The result is a MatchedFlow, which names the IR block of each segment, or an
# llvm::Error, which becomes the reason why a kernel is refused.

cf_add_pass_library(cf_passes_matching
  USES cf_passes_listing
  SOURCES
    MatchedFlow.cpp
    PairedWalk.cpp
    SelectedBranches.cpp
    SwitchPaths.cpp)
