# Finds LLVM 22 with its clang, the CUDA toolkit and fmt.

find_package(fmt REQUIRED CONFIG)

file(REAL_PATH "${CMAKE_CXX_COMPILER}" CompilerPath)
cmake_path(GET CompilerPath PARENT_PATH CompilerFolder)
find_package(LLVM 22.1 REQUIRED CONFIG
             HINTS "${CompilerFolder}/.." /usr/lib/llvm-22)
find_program(COUNTERFLOW_CLANG clang++ REQUIRED NO_DEFAULT_PATH
             HINTS "${LLVM_TOOLS_BINARY_DIR}")
find_path(COUNTERFLOW_CLANG_INCLUDE_DIR clang/Sema/Sema.h NO_CACHE NO_DEFAULT_PATH
          HINTS ${LLVM_INCLUDE_DIRS} "${LLVM_INSTALL_PREFIX}/include")
if(NOT COUNTERFLOW_CLANG_INCLUDE_DIR)
  message(FATAL_ERROR "clang's own headers are missing; install "
                      "libclang-${LLVM_VERSION_MAJOR}-dev, or conda's clangdev")
endif()

find_path(COUNTERFLOW_CUDA_ROOT nvvm/libdevice/libdevice.10.bc REQUIRED
          HINTS ENV CUDA_PATH ENV CUDA_HOME
          PATHS /usr/local/cuda /opt/cuda /usr/lib/cuda)
# Not kept in the cache, so that it follows a change of toolkit. The last
# suffix is for a distribution's toolkit in /usr/lib/cuda.
find_path(COUNTERFLOW_CUDA_INCLUDE_DIR cuda_runtime_api.h REQUIRED NO_CACHE
          NO_DEFAULT_PATH HINTS "${COUNTERFLOW_CUDA_ROOT}"
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
                        ../../include)
