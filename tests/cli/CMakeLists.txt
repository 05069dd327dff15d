aqlet_add_tests(cli SOURCES diff_test.cpp exec_test.cpp inspect_test.cpp run_test.cpp values_test.cpp
                LIBRARIES aqlet_cli aqlet_samples)
add_dependencies(cli_tests aqlet-command)
