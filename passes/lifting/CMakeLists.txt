# Turns the labels and jumps of inline PTX into blocks and branches of the IR, so
# that they are counted, traced and run on the CPU like any others. AsmText reads
# all the `asm` statements of a function as one text, and decides whether that can
# be done. SharedNames takes the registers that several pieces use out of their
# braces, and LiftedFlow cuts the statements and their blocks.

cf_add_pass_library(cf_passes_lifting
  USES cf_passes_core
  SOURCES
    AsmText.cpp
    LiftedFlow.cpp
    SharedNames.cpp)
