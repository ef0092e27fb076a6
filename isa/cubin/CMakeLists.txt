# The files that hold machine code. Cubin gives the sections, symbols and call graph
# of one cubin, and LineTable leads from its instructions to its PTX. HostObjects
# reads the objects and archives of a link.
#
# Container takes the cubins out of any file and puts others back. It has a helper
# for each layer: Archive, HostFile and FatBinary, whose images ImageCompression
# packs. LoadedSpace finds room in a linked file, and Splice follows what moves.
# ElfFile reads the headers of an ELF file, and ElfEditor changes its sections.
# CubinEditor adds a cubin's functions and their Attributes, and Moves makes its
# tables follow edited code. An Excerpt is a cubin with only some of them.
#
# There are two targets. cf_cubin is linked into users' programs and into the plugin,
# so it takes only the header-only types of LLVM's ELF reader: ELFFile, with the
# errors and streams that it needs, would add 156 KB to every program. cf_cubin_tools
# is for the driver and the command, and links LLVM's Object and DWARF readers.

cf_add_library(cf_cubin
  USES cf_support
  SOURCES
    Cubin.cpp)
target_include_directories(cf_cubin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(cf_cubin PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)

cf_add_library(cf_cubin_tools
  USES cf_cubin
  SOURCES
    Archive.cpp
    Attributes.cpp
    Container.cpp
    CubinEditor.cpp
    ElfEditor.cpp
    ElfFile.cpp
    Excerpt.cpp
    FatBinary.cpp
    HostFile.cpp
    HostObjects.cpp
    ImageCompression.cpp
    LineProgram.cpp
    LineTable.cpp
    LoadedSpace.cpp
    MovedLines.cpp
    Moves.cpp)
find_path(COUNTERFLOW_LZ4_INCLUDE_DIR lz4hc.h REQUIRED)
find_library(COUNTERFLOW_LZ4_ARCHIVE liblz4.a REQUIRED)
target_include_directories(cf_cubin_tools SYSTEM
  PUBLIC ${LLVM_INCLUDE_DIRS}
  PRIVATE "${COUNTERFLOW_LZ4_INCLUDE_DIR}" "${COUNTERFLOW_ZSTD_INCLUDE_DIR}")
# Compiled apart, so that the driver does not take the DWARF reader.
set_target_properties(cf_cubin_tools PROPERTIES UNITY_BUILD OFF)

# The tools must run where LLVM is not installed. LLVM's own targets would bring the
# shared zlib, zstd and Z3, so its archives are named one by one.
foreach(Part DebugInfoDWARF DebugInfoDWARFLowLevel Object IRReader BitReader AsmParser
        Core Remarks BitstreamReader MCParser MC TextAPI BinaryFormat TargetParser
        Support Demangle)
  target_link_libraries(cf_cubin_tools PRIVATE "$<TARGET_FILE:LLVM${Part}>")
endforeach()
find_library(COUNTERFLOW_ZLIB_ARCHIVE libz.a REQUIRED)
target_link_libraries(cf_cubin_tools PRIVATE "${COUNTERFLOW_LZ4_ARCHIVE}"
  "${COUNTERFLOW_ZLIB_ARCHIVE}" "${COUNTERFLOW_ZSTD_ARCHIVE}" pthread ${CMAKE_DL_LIBS})
target_link_options(cf_cubin_tools INTERFACE "LINKER:--gc-sections")
