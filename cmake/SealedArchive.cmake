# cf_add_sealed_archive(<target> OBJECTS <object library or file>...
#                       [ARCHIVES <static library target or path>...]
#                       KEEP <symbol or glob>... [FOLDER <another folder>])
#
# Makes lib/counterflow/lib<target>.a, an archive of one object in which only
# the KEEP symbols are global. The rest, our copies of spdlog and zstd among
# them, cannot clash with the program's own. COMDAT groups are dissolved, or the
# final link would drop our copy of an inline function for the program's.
#
# The object has its own malloc, and so needs its own libstdc++: the program's
# would allocate from the program's heap. Only what the KEEP symbols reach is
# kept, and only its imports, since the others would ask for a newer C library.

# The build runs this file as a script, once the objects exist.
if(CMAKE_SCRIPT_MODE_FILE)
  function(run)
    execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE Text COMMAND_ERROR_IS_FATAL ANY)
    set(Text "${Text}" PARENT_SCOPE)
  endfunction()
  run("${NM}" --defined-only --extern-only --portability ${OBJECTS})
  list(JOIN KEEP "|" Kept)
  string(REPLACE "*" "[^ ]*" Kept "${Kept}")
  string(REGEX MATCHALL "\n(${Kept}) " Roots "${Text}")
  list(TRANSFORM Roots REPLACE "\n(.*) " "--undefined=\\1")
  run("${LD}" -r --force-group-allocation --gc-sections ${Roots} -o "${SEALED}"
      "-Map=${SEALED}.map" ${OBJECTS} --start-group ${ARCHIVES} --end-group)
  list(TRANSFORM KEEP PREPEND "--keep-global-symbol=")
  run("${OBJCOPY}" --wildcard ${KEEP} "--strip-unneeded-symbol=*"
      "--strip-unneeded-symbol=!_[ZG]*" --remove-section=.llvm_addrsig "${SEALED}")
  return()
endif()

find_program(COUNTERFLOW_GNU_LD NAMES ld.bfd x86_64-conda-linux-gnu-ld ld REQUIRED)
find_library(COUNTERFLOW_LIBSTDCXX_ARCHIVE libstdc++.a REQUIRED
  HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})

# Half of zstd serves levels above 3, and formats from before its version 0.8.
# We use neither, but tables refer to both. So those files' functions are given
# stand-ins, which return zstd's code for an error.
execute_process(COMMAND "${CMAKE_NM}" -A --defined-only --extern-only
  "${COUNTERFLOW_ZSTD_ARCHIVE}" OUTPUT_VARIABLE Symbols ERROR_QUIET)
string(REGEX MATCHALL ":zstd_(lazy|opt|v0[1-7])[.][^\n]* T [^\n]*" Unused "${Symbols}")
list(TRANSFORM Unused REPLACE ".* (.*)" "  CF_FAILS(\\1)\n")
list(JOIN Unused "" Unused)
file(CONFIGURE OUTPUT UnusedZstd.c CONTENT
  "#define CF_FAILS(Name) long Name(void) { return -1; }\n${Unused}")
add_library(cf_unused_zstd OBJECT "${CMAKE_CURRENT_BINARY_DIR}/UnusedZstd.c")

function(cf_add_sealed_archive Target)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" FOLDER "OBJECTS;ARCHIVES;KEEP")
  list(APPEND Arg_OBJECTS cf_runtime_malloc cf_unused_zstd)
  list(TRANSFORM Arg_OBJECTS REPLACE "^[^/]+$" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE Objects)
  set(Archives)
  foreach(Archive IN LISTS Arg_ARCHIVES COUNTERFLOW_LIBSTDCXX_ARCHIVE)
    if(TARGET ${Archive})
      set(Archive "$<TARGET_FILE:${Archive}>")
    endif()
    list(APPEND Archives "${Archive}")
  endforeach()

  set(Sealed "${CMAKE_CURRENT_BINARY_DIR}/${Target}.o")
  if(NOT Arg_FOLDER)
    set(Arg_FOLDER "${COUNTERFLOW_LIB_DIR}")
  endif()
  set(Output "${Arg_FOLDER}/lib${Target}.a")
  add_custom_command(
    OUTPUT "${Output}"
    COMMAND "${CMAKE_COMMAND}" "-DLD=${COUNTERFLOW_GNU_LD}" "-DNM=${CMAKE_NM}"
            "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DOBJECTS=${Objects}" "-DARCHIVES=${Archives}"
            "-DKEEP=${Arg_KEEP}" "-DSEALED=${Sealed}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${Arg_FOLDER}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${Output}"
    COMMAND "${CMAKE_AR}" rcsD "${Output}" "${Sealed}"
    DEPENDS ${Arg_OBJECTS} ${Objects} ${Archives} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Sealing lib${Target}.a"
    VERBATIM)
  add_custom_target(${Target} ALL DEPENDS "${Output}")
endfunction()
