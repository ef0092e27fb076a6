# Takes machine code out of a cubin, and puts edited code back.
#
# Extraction turns a section into a sass::Function whose offsets are all labels,
# and Text writes and reads that. Assembly turns an edited function into words: it
# learns from Alignment which line stands for which old instruction, has control
# fields chosen, and reports errors, hazards and wrong paths. Insertion writes the result into
# the cubin with all that refers to it, and StaleTwins stops the twins of edited
# kernels from running.

cf_add_library(cf_rewrite_cubin
  USES cf_cubin_tools cf_sass_codec cf_sass_analysis cf_format cf_abi
  SOURCES
    Alignment.cpp
    Assembly.cpp
    Encoding.cpp
    Extraction.cpp
    HazardMessages.cpp
    Insertion.cpp
    JumpTables.cpp
    PathChecks.cpp
    Relocations.cpp
    Resources.cpp
    StaleTwins.cpp
    Text.cpp)
