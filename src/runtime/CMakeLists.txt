aqlet_add_room(runtime allocation.cpp context.cpp device.cpp driver.cpp event.cpp gpu.cpp health.cpp kernel_state.cpp
               launch.cpp memory.cpp module.cpp process.cpp queue.cpp queue_core.cpp reclaimer.cpp signal.cpp
               queue/checkpoints.cpp queue/lock.cpp queue/queue_errors.cpp queue/replayer.cpp queue/ring_space.cpp
               queue/submitter.cpp queue/suspects.cpp
               recording/evaluation.cpp recording/formulas.cpp recording/operands.cpp recording/operation.cpp
               recording/overlap.cpp recording/parameters.cpp recording/recorder.cpp recording/recording.cpp
               recording/replay.cpp recording/term.cpp recording/transfers.cpp
               services/device_printf.cpp services/host_steps.cpp services/hostcall.cpp services/hostcall_buffers.cpp
               services/output.cpp services/printf_buffer.cpp)
target_link_libraries(aqlet_runtime PUBLIC aqlet_plan aqlet_object Threads::Threads)
# Gathering a packet's fields into vectors takes more instructions than storing them.
set_source_files_properties(launch.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

# The kernels of recorded copies and fills, for each processor from gfx900 on that the compiler knows. A build without
# a compiler refuses those two calls.
find_program(AQLET_TRANSFER_CLANG clang-${AQLET_LLVM} clang HINTS ${AQLET_LLVM${AQLET_LLVM}_BINDIR} NAMES_PER_DIR)
set(source ${PROJECT_SOURCE_DIR}/kernels/runtime/transfers.cl)
set(flags -xcl -nogpulib --target=amdgcn-amd-amdhsa -mcode-object-version=4)
execute_process(COMMAND ${AQLET_TRANSFER_CLANG} ${flags} -mcpu=gfx90a -o ${CMAKE_CURRENT_BINARY_DIR}/trial.hsaco ${source}
                RESULT_VARIABLE status ERROR_QUIET)
execute_process(COMMAND ${AQLET_TRANSFER_CLANG} -print-prog-name=clang-offload-bundler OUTPUT_VARIABLE bundler)
if(NOT status EQUAL 0 OR NOT IS_ABSOLUTE "${bundler}")
  message(STATUS "Without clang, its tools and lld, this aqlet's recordings will take no copies or fills")
  return()
endif()
execute_process(COMMAND ${AQLET_TRANSFER_CLANG} ${flags} --print-supported-cpus ERROR_VARIABLE listing OUTPUT_VARIABLE listing)
string(REGEX MATCHALL "gfx(9[0-9][0-9a-f]|1[0-9][0-9][0-9])\n" processors "${listing}")
list(TRANSFORM processors STRIP)
set(AQLET_CLANG ${AQLET_TRANSFER_CLANG})
aqlet_add_kernels(aqlet_transfer_kernels SOURCES ${source} TARGETS ${processors} CODE_OBJECT_VERSION 4 NO_PLUGIN
                  OPTIONS -nogpulib EMBED)
target_link_libraries(aqlet_runtime PRIVATE aqlet_transfer_kernels)
