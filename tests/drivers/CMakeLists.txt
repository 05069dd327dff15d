aqlet_add_tests(rocr SOURCES rocr_test.cpp LIBRARIES aqlet)
aqlet_add_test_program(hsa_failures rocr_tests hsa_failures.cpp LIBRARIES aqlet_drivers)
aqlet_add_test_program(on_rocr_tests rocr_tests on_rocr_test.cpp
                       LIBRARIES aqlet aqlet_testing_headers aqlet_hsa_api aqlet_harness GTest::gtest_main)
add_library(counting_tool MODULE counting_tool.cpp)
target_link_libraries(counting_tool PRIVATE aqlet_hsa_api)
set_target_properties(counting_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(rocr_tests capi_tests runtime_tests threads_tests stress_tests counting_tool aqlet-command)
