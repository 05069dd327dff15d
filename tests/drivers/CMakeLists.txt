aqlet_add_tests(rocr SOURCES rocr_test.cpp LIBRARIES aqlet)
aqlet_add_test_program(hsa_failures rocr_tests hsa_failures.cpp LIBRARIES aqlet_drivers)
add_dependencies(rocr_tests capi_tests runtime_tests threads_tests aqlet-command)
