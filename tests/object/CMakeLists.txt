# The fuzzers make their seeds from these too.
add_library(aqlet_samples STATIC samples.cpp)
target_include_directories(aqlet_samples PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(aqlet_samples PUBLIC aqlet_harness PRIVATE ZLIB::ZLIB ${AQLET_ZSTD})
target_compile_options(aqlet_samples PRIVATE -O0)

aqlet_add_tests(object SOURCES containers_test.cpp declarations_test.cpp hostile_test.cpp metadata_test.cpp
                               names_test.cpp notes_test.cpp triton_test.cpp
                LIBRARIES aqlet_samples aqlet LABELS sanitized)
# These need what only the runtime sees of a code object.
aqlet_add_tests(reader SOURCES printf_format_test.cpp LIBRARIES aqlet_samples aqlet_object LABELS sanitized)
