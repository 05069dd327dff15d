find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# aqlet_add_tests(NAME SOURCES file... LIBRARIES target... [LABELS label]) makes one GoogleTest program.
function(aqlet_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABELS" "SOURCES;LIBRARIES")
  if(NOT arg_LABELS)
    set(arg_LABELS ${name})
  endif()
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE aqlet_support GTest::gtest_main ${arg_LIBRARIES})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Test code gains nothing from optimisation, and takes three times as long to compile with it.
  target_compile_options(${name}_tests PRIVATE -O0 -Wno-dangling-else)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${arg_LABELS} TIMEOUT 900)
endfunction()

add_subdirectory(abi)
if(TARGET aqlet-sim)
  add_subdirectory(sim)
endif()
add_subdirectory(lowering)
add_subdirectory(object)
add_subdirectory(plan)
add_subdirectory(runtime)
if(AQLET_BUILD_TOOLS)
  add_subdirectory(drivers)
endif()
