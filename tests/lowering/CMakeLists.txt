set(majors)
foreach(major IN LISTS AQLET_LLVM_FOUND_MAJORS)
  if(TARGET aqlet-lower-${major})
    list(APPEND majors ${major})
  endif()
endforeach()
if(NOT majors)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

aqlet_add_tests(lowering SOURCES plugin.cpp sizes_test.cpp LIBRARIES aqlet aqlet_abi_headers)
if(TARGET aqlet-sim)
  target_sources(lowering_tests PRIVATE build_test.cpp differential_test.cpp generator.cpp run_test.cpp waits.cpp)
  add_dependencies(lowering_tests aqlet-sim)
endif()
if(TARGET aqlet-sim AND TARGET aqlet-command)
  target_sources(lowering_tests PRIVATE rocm_test.cpp)
  add_dependencies(lowering_tests aqlet-command)
endif()

foreach(major IN LISTS majors)
  add_dependencies(lowering_tests aqlet-lower-${major})
  set(bin ${AQLET_LLVM${major}_BINDIR})
  find_program(AQLET_LLVM${major}_LIT NAMES lit lit.py HINTS ${bin} ${bin}/../build/utils/lit NAMES_PER_DIR REQUIRED)
  add_test(NAME lowering.lit/${major}
           COMMAND Python3::Interpreter -B ${AQLET_LLVM${major}_LIT} --verbose --workers=1
                   -D major=${major} -D bin=${bin} -D plugin=$<TARGET_FILE:aqlet-lower-${major}>
                   -D scratch=${CMAKE_CURRENT_BINARY_DIR}/lit-${major} ${CMAKE_CURRENT_SOURCE_DIR}/lit)
  set_tests_properties(lowering.lit/${major} PROPERTIES LABELS lowering TIMEOUT 900)
endforeach()
