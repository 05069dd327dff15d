aqlet_add_tests(capi SOURCES capi_test.cpp LIBRARIES aqlet LABELS sanitized)
