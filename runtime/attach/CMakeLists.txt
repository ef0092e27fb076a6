# The front that `counterflow run` preloads into any program. Exports takes the
# program's calls of the driver. ImageCalls notes in Images the code that it
# loads. MachineKernels leads from a kernel to its image, and Rewrites from
# there to a twin, through the cache or the Helper. A LoadedTwin runs that, with the
# ServiceKernels around it.

cf_add_library(cf_runtime_attach OBJECT
  USES cf_runtime_wrappers
  SOURCES Exports.cpp Helper.cpp IdleWait.cpp ImageCalls.cpp Images.cpp
    LoadedTwin.cpp MachineKernels.cpp Rewrites.cpp ServiceKernels.cpp)

cf_add_sealed_archive(counterflow_attach_objects
  FOLDER "${CMAKE_CURRENT_BINARY_DIR}"
  OBJECTS ${CF_GPU_RUNTIME} cf_runtime_attach cf_small_zstd
  ARCHIVES cf_twin_writer ${CF_RUNTIME_ARCHIVES}
  KEEP "cu*" dlsym InitializeInjectionNvtx2)

set(Archive "${CMAKE_CURRENT_BINARY_DIR}/libcounterflow_attach_objects.a")
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
add_library(counterflow_attach MODULE "${CMAKE_CURRENT_BINARY_DIR}/Empty.c")
set_target_properties(counterflow_attach PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${COUNTERFLOW_LIB_DIR}")
add_dependencies(counterflow_attach counterflow_attach_objects)
target_link_libraries(counterflow_attach PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,${Archive}>" pthread m ${CMAKE_DL_LIBS})
target_link_options(counterflow_attach PRIVATE "LINKER:-z,nodelete,-z,defs,-s")
