# The machine code of untouched kernels. A CubinFile gives each instruction its
# text, from nvdisasm, and its place in the listing, from the cubin's line table.
# A MachineFunction adds what CUPTI measured at each offset, as a MachineCost.

cf_add_library(cf_report_machine
  USES cf_model cf_cubin_tools
  SOURCES
    CudaTools.cpp
    Disassembly.cpp
    MachineCode.cpp Nvrtc.cpp
    SassLines.cpp)

# Where to look for nvdisasm if it is not on the PATH. The
# second is where quickstart puts it for a toolkit that lacks it.
set_source_files_properties(CudaTools.cpp PROPERTIES COMPILE_DEFINITIONS
  "COUNTERFLOW_CUDA_ROOT=\"${COUNTERFLOW_CUDA_ROOT}\";COUNTERFLOW_CUDA_TOOLS=\"${PROJECT_SOURCE_DIR}/.toolchain/cuda-tools/bin\"")
