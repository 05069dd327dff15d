# A project of its own, for an installed aqlet:
#   cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
# The HIP examples need a HIP compiler. The top of each has its commands, and solver/ has a project of its own.
cmake_minimum_required(VERSION 3.22)
project(aqlet-examples LANGUAGES C CXX)

if(NOT TARGET aqlet::aqlet)
  find_package(aqlet REQUIRED)
endif()
set(GPU_TARGETS gfx90a gfx942 gfx1100 CACHE STRING "The GPUs to compile the examples' kernels for")

# Version 5 is the newest that every ROCr from 5.2 on loads.
set(kernel_options TARGETS ${GPU_TARGETS} CODE_OBJECT_VERSION 5 OPTIONS -nogpuinc -nogpulib)
aqlet_add_kernels(reduce SOURCES kernels/reduce.hip ${kernel_options})
aqlet_add_kernels(decoder SOURCES kernels/decoder.hip ${kernel_options} EMBED)

add_executable(first_launch first_launch.cpp)
target_link_libraries(first_launch PRIVATE aqlet::aqlet)

add_executable(decode_loop decode_loop.cpp)
target_link_libraries(decode_loop PRIVATE aqlet::aqlet decoder)

add_executable(c_interface c_interface.c)
target_link_libraries(c_interface PRIVATE aqlet::aqlet)
set_target_properties(c_interface PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_executable(triton_rms triton_rms.cpp)
target_link_libraries(triton_rms PRIVATE aqlet::aqlet)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(mpi_reduce mpi_reduce.cpp)
  target_link_libraries(mpi_reduce PRIVATE aqlet::aqlet MPI::MPI_CXX)
endif()
