aqlet_add_room(abi arg_kinds.cpp error.cpp layout_note.cpp shared_library.cpp target.cpp)
target_link_libraries(aqlet_abi PUBLIC fmt::fmt-header-only ${CMAKE_DL_LIBS})
