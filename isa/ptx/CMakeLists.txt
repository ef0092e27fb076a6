# The one reader of PTX text. It is linked into users' programs, so it uses no LLVM.
#
# Scanner cuts text into tokens. Module finds the functions and variables of a
# file, Statements the statements of a body, and Operands the parts of one. All take
# linear time and accept any text. Editor changes what they have found and copies the
# rest; BackEdges and ModuleEdits are such edits.
#
# OpcodeTable says what each opcode moves, computes and means to ptxas: a new opcode
# is added there. Measures and AccessSites apply it to an instruction's operands.
# Scopes finds the label of each branch, and FlowGraph the loops among the blocks.

cf_add_library(cf_ptx
  USES cf_support
  SOURCES
    AccessSites.cpp
    BackEdges.cpp
    FlowGraph.cpp
    IntegerEvaluator.cpp
    Measures.cpp
    Module.cpp
    ModuleEdits.cpp
    OpcodeTable.cpp
    Operands.cpp
    Scopes.cpp
    Statements.cpp)
