# cf_add_whole_program(<object file> LIBRARIES <target>... KEEP <symbol or glob>...
#                      HOT <Class::member or other name>...)
#
# Compiles the libraries' sources once more, and optimises them as one module:
# the HOT functions and all that they inline at -O2, and the rest for size. That
# halves the code, most of which runs once. Only the KEEP symbols stay global.

# The build runs this file as a script, once the bitcode exists.
if(CMAKE_SCRIPT_MODE_FILE)
  macro(run Tool)
    execute_process(COMMAND "${TOOLS}/${Tool}" ${ARGN} OUTPUT_VARIABLE Text
                    COMMAND_ERROR_IS_FATAL ANY)
  endmacro()
  run(llvm-link ${MODULES} -o "${OBJECT}.bc")
  run(llvm-nm --defined-only --format=just-symbols "${OBJECT}.bc")
  string(REPLACE "\n" ";" Symbols "${Text}")
  foreach(Name IN LISTS HOT)
    string(REPLACE "::" "[0-9]+" Mangled "[0-9]${Name}[BCDEI0-9]")
    set(Found ${Symbols})
    list(FILTER Found INCLUDE REGEX "${Mangled}")
    if(NOT Found)
      message(FATAL_ERROR "${Name} is listed as hot, but there is no such function")
    endif()
    list(TRANSFORM Found REPLACE ".+"
      "-force-remove-attribute=\\0:minsize -force-remove-attribute=\\0:optsize\n")
    string(APPEND Flags ${Found})
  endforeach()
  file(WRITE "${OBJECT}.rsp" "${Flags}")
  list(JOIN KEEP "," Kept)
  # Instances of a template often have the same code, until they are inlined.
  set(Merge "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg),mergefunc")
  run(opt "${OBJECT}.bc" -o "${OBJECT}.opt.bc" "@${OBJECT}.rsp"
      "-internalize-public-api-list=${Kept}"
      "-passes=internalize,globaldce,forceattrs,${Merge},default<O2>,lto<Oz>,mergefunc")
  # Frame pointers save more in unwind tables than they cost in code.
  run(llc "${OBJECT}.opt.bc" -o "${OBJECT}" -relocation-model=pic -filetype=obj
      -frame-pointer=non-leaf)
  return()
endif()

function(cf_add_whole_program Object)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" "" "LIBRARIES;KEEP;HOT")
  foreach(Library IN LISTS Arg_LIBRARIES)
    get_target_property(Folder ${Library} SOURCE_DIR)
    get_target_property(Sources ${Library} SOURCES)
    get_target_property(Used ${Library} LINK_LIBRARIES)
    list(TRANSFORM Sources PREPEND "${Folder}/")
    set(Bitcode ${Library}_bitcode)
    add_library(${Bitcode} OBJECT ${Sources})
    foreach(Property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
      set_property(TARGET ${Bitcode} PROPERTY ${Property}
        "$<TARGET_PROPERTY:${Library},${Property}>")
    endforeach()
    set_target_properties(${Bitcode} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
      EXPORT_COMPILE_COMMANDS OFF OPTIMIZE_DEPENDENCIES ON)
    # For the headers that those libraries generate.
    target_link_libraries(${Bitcode} PRIVATE ${Used})
    target_compile_options(${Bitcode} PRIVATE -w -Oz -fno-rtti
      -fno-asynchronous-unwind-tables -emit-llvm "SHELL:-Xclang -disable-llvm-passes"
      # Short messages for assertions.
      -D__PRETTY_FUNCTION__=__func__ -D__FILE__=__FILE_NAME__)
    list(APPEND Modules "$<TARGET_OBJECTS:${Bitcode}>")
    list(APPEND Targets ${Bitcode})
  endforeach()
  add_custom_command(
    OUTPUT "${Object}"
    COMMAND "${CMAKE_COMMAND}" "-DTOOLS=${LLVM_TOOLS_BINARY_DIR}" "-DMODULES=${Modules}"
            "-DKEEP=${Arg_KEEP}" "-DHOT=${Arg_HOT}" "-DOBJECT=${Object}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${Targets} ${Modules} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
endfunction()
