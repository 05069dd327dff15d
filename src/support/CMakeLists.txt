add_library(aqlet_fmt STATIC fmt.cpp)
target_include_directories(aqlet_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

aqlet_add_room(support error.cpp floats.cpp last_exit.cpp link_map.cpp shared_library.cpp text.cpp)
target_link_libraries(aqlet_support PUBLIC aqlet_fmt ${CMAKE_DL_LIBS})
aqlet_link_llvm(aqlet_support ${AQLET_LLVM} support)
