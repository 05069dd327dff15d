aqlet_add_room(harness portable.cpp process.cpp rocm.cpp toolchain.cpp)
target_link_libraries(aqlet_harness PUBLIC GTest::gtest GTest::gmock aqlet_fmt PRIVATE aqlet_abi_headers)
target_compile_options(aqlet_harness PRIVATE -O1)
target_compile_definitions(aqlet_harness PRIVATE AQLET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           AQLET_BUILD_DIR="${PROJECT_BINARY_DIR}")
