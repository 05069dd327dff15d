aqlet_add_tests(sim_packets LABELS sim SOURCES rig.cpp portable_test.cpp
                LIBRARIES aqlet-sim aqlet_sim_headers aqlet_object)
