aqlet_add_room(capi args.cpp devices.cpp errors.cpp files.cpp launches.cpp queues.cpp recordings.cpp values.cpp)
# Apart from the launch and the rules for numbers, it uses only the public C++ interface.
target_link_libraries(aqlet_capi PRIVATE aqlet_runtime)
set_source_files_properties(launches.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-tree-slp-vectorize")
