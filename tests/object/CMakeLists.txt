aqlet_add_tests(object SOURCES containers_test.cpp hostile_test.cpp metadata_test.cpp samples.cpp triton_test.cpp
                LIBRARIES aqlet ZLIB::ZLIB ${AQLET_ZSTD} LABELS sanitized)
