aqlet_add_room(runtime checkpoints.cpp context.cpp device.cpp device_printf.cpp driver.cpp event.cpp health.cpp hostcall.cpp
               memory.cpp module.cpp output.cpp process.cpp queue.cpp queue_core.cpp recorder.cpp replay.cpp
               suspects.cpp)
target_link_libraries(aqlet_runtime PUBLIC aqlet_plan aqlet_object Threads::Threads)
# Gathering a packet's fields into vectors takes more instructions than storing them.
set_source_files_properties(queue.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
