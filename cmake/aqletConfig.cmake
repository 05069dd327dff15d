# find_package(aqlet) gives aqlet::aqlet, aqlet::command, the plugins aqlet::lower-<LLVM major>, aqlet_add_kernels(),
# aqlet_add_diff_test() and aqlet_add_checked_tests().
include("${CMAKE_CURRENT_LIST_DIR}/aqletTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletDiff.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AqletExec.cmake")
