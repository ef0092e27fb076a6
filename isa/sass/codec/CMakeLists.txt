# Leads between words and instructions. NVIDIA documents no encoding, so nvdisasm
# is the authority in both directions. Disassembler runs it. The Assembler asks it
# which bits hold the operands of a Form (FormLearner), starting from a word of that
# form, which it is shown or searches for (FormSearch). Bits that nvdisasm does not
# print come from the Seeds. Forms are kept in the user's cache (FormCache).

cf_add_library(cf_sass_codec
  USES cf_sass_text
  SOURCES
    Assembler.cpp
    Disassembler.cpp
    Form.cpp
    FormCache.cpp
    FormLearner.cpp
    FormSearch.cpp
    Seeds.cpp)
target_include_directories(cf_sass_codec SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# For LLVM's floating-point formats and edit distance.
target_link_libraries(cf_sass_codec PRIVATE "$<TARGET_FILE:LLVMSupport>"
  "$<TARGET_FILE:LLVMDemangle>" "${COUNTERFLOW_ZLIB_ARCHIVE}" "${COUNTERFLOW_ZSTD_ARCHIVE}")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS seeds.txt sm_90.forms)
file(STRINGS seeds.txt Seeds REGEX "^[0-9]")
list(TRANSFORM Seeds REPLACE "^([0-9]+) +([0-9a-f]+)_([0-9a-f]+) .*" "{\\1, {0x\\3, 0x\\2}},\n")
list(JOIN Seeds "" Seeds)
file(CONFIGURE OUTPUT Seeds.inc CONTENT "${Seeds}")
file(READ sm_90.forms Digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," Bytes "${Digits}")
file(CONFIGURE OUTPUT ShippedForms.inc CONTENT "${Bytes}")
target_include_directories(cf_sass_codec SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(make-seeds EXCLUDE_FROM_ALL MakeSeeds.cpp)
target_link_libraries(make-seeds PRIVATE cf_sass_codec cf_cubin)
