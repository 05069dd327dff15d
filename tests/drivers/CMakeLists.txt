aqlet_add_tests(rocr SOURCES rocr_test.cpp LIBRARIES aqlet)

# Run by rocr_tests, under `aqlet exec`.
add_executable(hsa_failures hsa_failures.cpp)
target_link_libraries(hsa_failures PRIVATE aqlet_drivers)
set_target_properties(hsa_failures PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(rocr_tests hsa_failures runtime_tests threads_tests aqlet-command)
