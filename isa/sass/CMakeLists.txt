# Machine code, from sm_75 on. A Word is an instruction's bits, and an Instruction
# its text as nvdisasm spells it, taken apart. A Function is a list of lines, each
# with its labels and its Control field. codec/ leads between words and
# instructions, and analysis/ knows what instructions do and how long they take.
#
# Users' programs link only cf_sass, which is Word.h.

cf_add_library(cf_sass)

cf_add_library(cf_sass_text
  USES cf_sass cf_support fmt::fmt-header-only
  SOURCES
    Control.cpp
    Instruction.cpp
    Syntax.cpp)

add_subdirectory(codec)
add_subdirectory(analysis)
