# The folder is not published as "hip/", which would shadow HIP's own headers.
add_library(aqlet_hip STATIC api.cpp bridge.cpp capture.cpp driver.cpp graph.cpp kernels.cpp launch.cpp
            loaded_objects.cpp registration.cpp stream.cpp)
target_link_libraries(aqlet_hip PUBLIC aqlet_drivers)
aqlet_link_llvm(aqlet_hip ${AQLET_LLVM} support)
