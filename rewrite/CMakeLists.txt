add_subdirectory(plan)
add_subdirectory(sass)
add_subdirectory(ptx)
add_subdirectory(cubin)
