# The runtimes that are linked into users' programs. A front (link/, or attach/
# in any other program) brings the program's CUDA calls to a back end (gpu/ with
# cupti/, or cpu/), which runs the kernels and hands what they counted to core/,
# which writes the profile.
# openmp/ stands apart: it serves the host code of programs that use OpenMP.
#
# They run before the program's constructors and after its destructors, so they
# have no global with a constructor or a destructor. Every program grows by the
# GPU's runtime, which therefore uses no iostream, locale, std::regex or fmt.

include(SealedArchive)
include(WholeProgram)
find_package(spdlog REQUIRED CONFIG)

# A status of the driver or of CUPTI must be read, or ignored by name.
add_compile_options(-Werror=unused-result)

# What a sealed runtime needs besides its own objects.
set(CF_RUNTIME_ARCHIVES cf_rewrite_plan cf_rewrite_sass cf_format cf_model cf_cubin cf_ptx
    cf_support LLVMDemangle "${COUNTERFLOW_ZSTD_ARCHIVE}")
# The objects of the GPU's runtime, apart from its front.
set(CF_GPU_RUNTIME cf_runtime_core cf_gpu_driver cf_runtime_cupti cf_gpu_launch cf_gpu_twins
    cf_gpu_backend cf_runtime_wrappers)

add_subdirectory(core)
add_subdirectory(gpu/driver)
add_subdirectory(cupti)
add_subdirectory(gpu/launch)
add_subdirectory(gpu/twins)
add_subdirectory(gpu/backend)
add_subdirectory(link)
add_subdirectory(attach)
add_subdirectory(cpu)
add_subdirectory(openmp)
