aqlet_add_tests(sim_packets LABELS sim SOURCES rig.cpp portable_test.cpp faults_test.cpp machine_test.cpp packets_test.cpp scheduling_test.cpp
                LIBRARIES aqlet-sim aqlet_sim_headers aqlet_object)
aqlet_add_tests(sim_decoder LABELS sim SOURCES decoder_test.cpp LIBRARIES aqlet_sim)
# It goes through millions of encodings.
target_compile_options(sim_decoder_tests PRIVATE -O1)
