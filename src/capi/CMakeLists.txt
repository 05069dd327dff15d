aqlet_add_room(capi devices.cpp errors.cpp files.cpp queues.cpp recordings.cpp values.cpp)
# Only the public C++ interface, and the helper that builds errors.
target_link_libraries(aqlet_capi PRIVATE aqlet_abi)
