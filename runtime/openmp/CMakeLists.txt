# libcounterflow_omp.a: runs the OpenMP code that clang generates on gcc's
# libgomp, which nvcc's programs use and every node has. clang calls functions
# named __kmpc_*; each is written here in terms of those in Gomp.h. All that a
# team shares is libgomp's, so gcc's objects and other libraries mix freely.

cf_add_library(counterflow_omp SOURCES Loops.cpp Regions.cpp TaskGroups.cpp Tasks.cpp)
# The link may be a C compiler's, which adds no C++ library.
target_compile_options(counterflow_omp PRIVATE -fno-exceptions -fno-threadsafe-statics)
set_target_properties(counterflow_omp PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${COUNTERFLOW_LIB_DIR}")
