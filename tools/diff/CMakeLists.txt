# What `aqlet inspect` and `aqlet diff` know of a set of kernels, and how two sets differ.
aqlet_add_room(diff arguments.cpp baseline.cpp changes.cpp conformance.cpp facts.cpp inputs.cpp reports.cpp)
target_link_libraries(aqlet_diff PUBLIC aqlet_common aqlet_testing_headers)
target_compile_options(aqlet_diff PRIVATE -O1)
