aqlet_add_tests(sim_packets LABELS sim SOURCES rig.cpp portable_test.cpp faults_test.cpp machine_test.cpp packets_test.cpp scheduling_test.cpp
                LIBRARIES aqlet-sim aqlet_sim_headers aqlet_object)
