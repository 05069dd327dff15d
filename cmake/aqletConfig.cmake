# find_package(aqlet) gives aqlet::aqlet, the plugins aqlet::lower-<LLVM major>, and aqlet_add_kernels().
include("${CMAKE_CURRENT_LIST_DIR}/aqletTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletKernels.cmake")
