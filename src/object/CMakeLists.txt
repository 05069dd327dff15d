aqlet_add_room(object bytes.cpp code_object.cpp compression.cpp containers.cpp declarations.cpp demangle.cpp dwarf.cpp
               dwarf_types.cpp elf_image.cpp errors.cpp file.cpp formats.cpp input.cpp lookup.cpp mangled_types.cpp
               metadata.cpp name_index.cpp printf_format.cpp source_type.cpp triton.cpp ttir.cpp variables.cpp)
target_link_libraries(aqlet_object PUBLIC aqlet_abi PRIVATE nlohmann_json::nlohmann_json)
aqlet_link_llvm(aqlet_object ${AQLET_LLVM} object binaryformat demangle)
