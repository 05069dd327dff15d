# Runs a project's tests under `aqlet exec`. This file is installed with the package.
#
#   aqlet_add_checked_tests(NAME [SUPPRESS FILE...] [DEPENDS TARGET...] [OPTIONS OPTION...] [CTEST OPTION...])
#
# Building the target NAME runs the tests of the current folder and those below it on the software GPU, with
# --keep-going, and writes NAME.json and NAME.xml to its build folder. It fails after a finding or a failed test, and if
# no kernel ran. OPTIONS go to `aqlet exec`, and CTEST to ctest. Like CMake's own `test`, it builds only its DEPENDS first.

include_guard(GLOBAL)

function(aqlet_add_checked_tests name)
  if(NOT TARGET aqlet::command)
    message(FATAL_ERROR "aqlet_add_checked_tests needs the aqlet command; build aqlet with -DAQLET_BUILD_TOOLS=ON")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SUPPRESS;DEPENDS;OPTIONS;CTEST")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "aqlet_add_checked_tests: put ${arg_UNPARSED_ARGUMENTS} after SUPPRESS, DEPENDS, OPTIONS or CTEST")
  endif()
  foreach(file IN LISTS arg_SUPPRESS)
    get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    list(APPEND arg_OPTIONS --suppress "${file}")
  endforeach()
  if(CMAKE_CONFIGURATION_TYPES)
    list(APPEND arg_CTEST --build-config $<CONFIG>)
  endif()

  add_custom_target(${name}
                    COMMAND aqlet::command exec --keep-going --report ${name}.json --junit ${name}.xml ${arg_OPTIONS}
                            -- "${CMAKE_CTEST_COMMAND}" ${arg_CTEST}
                    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" USES_TERMINAL VERBATIM)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
endfunction()
