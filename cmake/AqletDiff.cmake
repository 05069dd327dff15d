# Makes `aqlet diff` a test. This file is installed with the package.
#
#   aqlet_add_diff_test(NAME BASELINE KERNELS [OPTION]...)
#
# The test NAME fails if KERNELS have regressed from BASELINE, and building the target NAME-baseline writes BASELINE
# from them. KERNELS is a target, such as a library or one of aqlet_add_kernels, or else a file or folder in the build
# folder. BASELINE is relative to the source folder. The options are those of `aqlet diff`.

include_guard(GLOBAL)

function(aqlet_add_diff_test name baseline kernels)
  if(NOT TARGET aqlet::command)
    message(FATAL_ERROR "aqlet_add_diff_test needs the aqlet command; build aqlet with -DAQLET_BUILD_TOOLS=ON")
  endif()
  get_filename_component(baseline "${baseline}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  if(TARGET "${kernels}")
    get_target_property(path ${kernels} AQLET_KERNELS_FILE)
    if(NOT path)
      set(path "$<TARGET_FILE:${kernels}>")
    endif()
  else()
    get_filename_component(path "${kernels}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  add_test(NAME ${name} COMMAND aqlet::command diff "${baseline}" "${path}" ${ARGN})
  add_custom_target(${name}-baseline COMMAND aqlet::command inspect "${path}" --save "${baseline}" VERBATIM)
  if(TARGET "${kernels}")
    add_dependencies(${name}-baseline ${kernels})
  endif()
endfunction()
