aqlet_add_room(plan arg.cpp arguments.cpp conversion.cpp kernarg.cpp kernel_plan.cpp launch_plan.cpp occupancy.cpp shape.cpp)
target_link_libraries(aqlet_plan PUBLIC aqlet_abi)
