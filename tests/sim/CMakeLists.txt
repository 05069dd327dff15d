aqlet_add_tests(sim_packets LABELS sim
                SOURCES faults_test.cpp machine_test.cpp overrun_test.cpp pacer_test.cpp packets_test.cpp rig.cpp
                        scheduling_test.cpp
                LIBRARIES aqlet-sim aqlet_sim_headers aqlet_object)

aqlet_add_tests(sim_decoder LABELS sim SOURCES decoder_test.cpp narrow_floats_test.cpp processors_test.cpp
                LIBRARIES aqlet_sim)
target_include_directories(sim_decoder_tests SYSTEM PRIVATE ${AQLET_LLVM22_INCLUDEDIR})

aqlet_add_tests(sim_waves LABELS sim SOURCES fence_mutation_test.cpp mutation_test.cpp unwritten_test.cpp waits_test.cpp waves_test.cpp
                LIBRARIES aqlet aqlet_abi_headers)
add_dependencies(sim_waves_tests aqlet-sim)

aqlet_add_tests(sim_kernels LABELS sim
                SOURCES alu_test.cpp arithmetic_test.cpp checkers_test.cpp findings_test.cpp lanes_test.cpp
                        matrix_test.cpp memory_test.cpp narrow_atomics_test.cpp portable_test.cpp registers_test.cpp stray_loads_test.cpp
                        ordering_test.cpp triton_test.cpp variables_test.cpp
                LIBRARIES aqlet aqlet_abi_headers)
# The host computes the expected results from the kernels' own source.
target_include_directories(sim_kernels_tests PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_options(sim_kernels_tests PRIVATE -ffp-contract=off)
add_dependencies(sim_kernels_tests aqlet-sim)
if(TARGET aqlet-lower-22)
  target_sources(sim_kernels_tests PRIVATE layout_test.cpp)
  add_dependencies(sim_kernels_tests aqlet-lower-22)
endif()
