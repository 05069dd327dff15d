# What the command and the conformance suite share.
aqlet_add_room(common child_process.cpp numbers.cpp terminal.cpp)
target_link_libraries(aqlet_common PUBLIC aqlet aqlet_abi nlohmann_json::nlohmann_json)
