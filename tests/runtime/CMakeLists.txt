# These link the rooms, to put a hand-driven device under the real queue.
aqlet_add_tests(queue SOURCES fake_driver.cpp printf_test.cpp queue_test.cpp LIBRARIES aqlet_runtime LABELS sanitized)

# These use only the public interface, on the device that AQLET_TEST_DEVICE names. tests/drivers runs them on ROCr too.
aqlet_add_tests(runtime SOURCES failures_test.cpp launch_test.cpp memory_test.cpp ordering_test.cpp programs_test.cpp
                recording_test.cpp lookup_test.cpp lifetime_test.cpp fatal_test.cpp steps_test.cpp types_test.cpp
                LIBRARIES aqlet_testing_headers aqlet_samples aqlet LABELS sanitized)
aqlet_add_tests(threads SOURCES threads_test.cpp LIBRARIES aqlet LABELS concurrent)
aqlet_add_tests(stress SOURCES stress_test.cpp LIBRARIES aqlet LABELS sanitized-concurrent)
add_dependencies(sanitized-tests stress_tests)
add_dependencies(concurrent-tests stress_tests)
# It replaces the allocator, as the sanitizers do.
if(NOT AQLET_SANITIZE)
  aqlet_add_tests(cost SOURCES cost_test.cpp LIBRARIES aqlet)
endif()
