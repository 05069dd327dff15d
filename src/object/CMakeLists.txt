aqlet_add_room(object bytes.cpp code_object.cpp compression.cpp containers.cpp demangle.cpp elf_image.cpp file.cpp
               kernel_search.cpp metadata.cpp triton.cpp ttir.cpp)
target_link_libraries(aqlet_object PUBLIC aqlet_abi PRIVATE nlohmann_json::nlohmann_json)
aqlet_link_llvm(aqlet_object ${AQLET_LLVM} object binaryformat demangle)
