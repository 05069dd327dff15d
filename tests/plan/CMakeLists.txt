find_library(AQLET_RAPIDCHECK rapidcheck REQUIRED)
aqlet_add_tests(plan SOURCES occupancy_test.cpp plan_test.cpp properties_test.cpp LIBRARIES aqlet ${AQLET_RAPIDCHECK}
                LABELS sanitized)
