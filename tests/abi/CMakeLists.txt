aqlet_add_tests(abi SOURCES abi_test.cpp LIBRARIES aqlet_abi)
