aqlet_add_room(support error.cpp floats.cpp link_map.cpp shared_library.cpp text.cpp)
target_link_libraries(aqlet_support PUBLIC fmt::fmt-header-only ${CMAKE_DL_LIBS})
aqlet_link_llvm(aqlet_support ${AQLET_LLVM} support)
