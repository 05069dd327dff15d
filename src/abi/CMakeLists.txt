aqlet_add_room(abi arg_kinds.cpp error.cpp layout_note.cpp target.cpp)
target_link_libraries(aqlet_abi PUBLIC fmt::fmt-header-only)
