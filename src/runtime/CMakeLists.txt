aqlet_add_room(runtime allocation.cpp context.cpp device.cpp driver.cpp event.cpp gpu.cpp health.cpp kernel_state.cpp
               memory.cpp module.cpp process.cpp queue.cpp queue_core.cpp reclaimer.cpp recorder.cpp replay.cpp
               signal.cpp
               queue/checkpoints.cpp queue/queue_errors.cpp queue/replayer.cpp queue/ring_space.cpp queue/submitter.cpp
               queue/suspects.cpp
               services/device_printf.cpp services/host_steps.cpp services/hostcall.cpp services/hostcall_buffers.cpp
               services/output.cpp services/printf_buffer.cpp)
target_link_libraries(aqlet_runtime PUBLIC aqlet_plan aqlet_object Threads::Threads)
# Gathering a packet's fields into vectors takes more instructions than storing them.
set_source_files_properties(queue.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
