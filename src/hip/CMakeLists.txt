# The folder is not published as "hip/", which would shadow HIP's own headers.
add_library(aqlet_hip STATIC api.cpp bridge.cpp driver.cpp kernels.cpp stream.cpp)
target_link_libraries(aqlet_hip PUBLIC aqlet_drivers aqlet_testing_headers)
