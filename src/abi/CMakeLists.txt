aqlet_add_room(abi arg_kinds.cpp checks.cpp error_codes.cpp layout_note.cpp note.cpp record_notes.cpp target.cpp)
target_link_libraries(aqlet_abi_headers INTERFACE aqlet_support_headers)
target_link_libraries(aqlet_abi PUBLIC aqlet_support)
aqlet_link_llvm(aqlet_abi ${AQLET_LLVM} support)
