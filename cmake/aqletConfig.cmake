# find_package(aqlet) gives aqlet::aqlet, aqlet::command, the plugins aqlet::lower-<LLVM major>, aqlet_add_kernels() and
# aqlet_add_diff_test().
include("${CMAKE_CURRENT_LIST_DIR}/aqletTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletDiff.cmake")
