# What the command and the conformance suite share.
aqlet_add_room(common child_process.cpp compiler.cpp input_file.cpp json.cpp junit.cpp numbers.cpp
               private_folder.cpp progress_line.cpp signals.cpp table.cpp terminal.cpp)
target_link_libraries(aqlet_common PUBLIC aqlet aqlet_abi nlohmann_json::nlohmann_json)
aqlet_link_llvm(aqlet_common ${AQLET_LLVM} support)
list(JOIN AQLET_LLVM_MAJORS "," majors)
target_compile_definitions(aqlet_common PRIVATE AQLET_LLVM_MAJORS=${majors} "AQLET_CLANG_BANNER=\"${AQLET_CLANG_BANNER}\"")

# The static library, so that an installed aqlet runs where pugixml is missing.
find_library(AQLET_PUGIXML libpugixml.a REQUIRED)
find_path(AQLET_PUGIXML_INCLUDE pugixml.hpp REQUIRED)
target_include_directories(aqlet_common SYSTEM PRIVATE ${AQLET_PUGIXML_INCLUDE})
target_link_libraries(aqlet_common PRIVATE ${AQLET_PUGIXML})
