aqlet_add_tests(hip SOURCES differential_test.cpp fresh_memory_test.cpp hip_test.cpp managed_test.cpp
                            sanitizer_test.cpp sharing_test.cpp
                LIBRARIES aqlet nlohmann_json::nlohmann_json)
aqlet_add_test_program(hip_differential hip_tests differential.cpp LIBRARIES aqlet aqlet_testing_headers)
add_dependencies(hip_tests aqlet-command)
# One test installs the package.
add_dependencies(hip_tests aqlet-product)
