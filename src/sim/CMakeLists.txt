# The loops over lanes, which the compiler must vectorise.
add_library(aqlet_lanes OBJECT
    isa/cross_lane.cpp isa/matrix/product.cpp isa/memory/addressing.cpp isa/memory/transfer.cpp isa/vector/conversions.cpp
    isa/vector/division.cpp isa/vector/float_operations.cpp isa/vector/integer_operations.cpp
    isa/vector/media_operations.cpp isa/vector/narrow_conversions.cpp isa/vector/pipeline.cpp
    check/follower.cpp check/undefined_registers.cpp checkers/lds_init.cpp
    checkers/global_order.cpp checkers/lds_race.cpp)

aqlet_add_room(sim $<TARGET_OBJECTS:aqlet_lanes>
               check/checker.cpp check/checkers.cpp check/findings.cpp check/loaded_code.cpp
               check/code_image.cpp check/host_stack.cpp check/launch_record.cpp check/leaks.cpp check/statement.cpp
               check/pointer_origins.cpp check/variable_map.cpp checkers/variables.cpp
               check/missing_instructions.cpp check/polling.cpp check/report.cpp check/source_lines.cpp
               check/hazards.cpp check/pending_loads.cpp check/register_uses.cpp
               checkers/barrier_mismatch.cpp checkers/direct_copies.cpp checkers/missing_nop.cpp checkers/missing_wait.cpp
               checkers/global_init.cpp
               checkers/bounds.cpp checkers/halts.cpp checkers/red_zones.cpp
               decode/decoder.cpp decode/disassembler.cpp decode/spellings.cpp decode/syntax.cpp
               device/dispatch.cpp device/kernarg.cpp device/packet_processor.cpp device/pm4.cpp device/rota.cpp
               device/software_gpu.cpp
               exec/initial_state.cpp exec/interpreter.cpp exec/work_group.cpp
               isa/control.cpp isa/counters.cpp isa/registers.cpp isa/scalar_alu.cpp isa/simd.cpp isa/memory/forms.cpp
               isa/matrix/forms.cpp isa/memory/transposition.cpp isa/memory/updates.cpp
               isa/vector/forms.cpp isa/vector/table.cpp
               memory/address_space.cpp memory/store_gate.cpp memory/unwritten.cpp memory/view.cpp
               device/faulty_caches.cpp order/conflicts.cpp order/copies.cpp order/group_order.cpp order/handovers.cpp
               order/history.cpp order/order.cpp order/past.cpp order/repeated_loads.cpp order/shadow.cpp)
target_link_libraries(aqlet_sim_headers INTERFACE aqlet_abi_headers)
target_link_libraries(aqlet_sim PUBLIC aqlet_object)
aqlet_link_llvm(aqlet_sim 22 amdgpudisassembler amdgpudesc amdgpuinfo mcdisassembler debuginfodwarf)
target_link_libraries(aqlet_lanes PRIVATE aqlet_sim_headers aqlet_object)
aqlet_link_llvm(aqlet_lanes 22 support)

# The system's <elf.h> defines as macros what LLVM's declares.
set_source_files_properties(check/host_stack.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A product must round before it is added to, and neither errno nor the exception flags are ever read.
set(options -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_compile_options(aqlet_sim PRIVATE ${options})
target_compile_options(aqlet_lanes PRIVATE ${options})
if(AQLET_SANITIZE)
  # Instrumented loops are not vectorised anyway.
  target_compile_options(aqlet_sim PRIVATE -O1)
  target_compile_options(aqlet_lanes PRIVATE -O1)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  target_compile_options(aqlet_sim PRIVATE -O2)
  target_compile_options(aqlet_lanes PRIVATE -O3)
  set_property(SOURCE isa/matrix/product.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_definitions(aqlet_sim PUBLIC AQLET_SIM_AVX2)
    target_compile_definitions(aqlet_lanes PRIVATE AQLET_SIM_AVX2)
  endif()
endif()
# For accesses of 16 bytes. ThreadSanitizer knows only this way to be atomic.
if(AQLET_SANITIZE MATCHES thread OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE isa/memory/transfer.cpp PROPERTY COMPILE_DEFINITIONS AQLET_SIM_LIBATOMIC)
  target_link_libraries(aqlet_sim PUBLIC atomic)
endif()

add_library(aqlet-sim SHARED machine.cpp)
target_link_libraries(aqlet-sim PRIVATE aqlet_sim)
target_include_directories(aqlet-sim SYSTEM PRIVATE ${AQLET_LLVM22_INCLUDEDIR})
aqlet_seal(aqlet-sim ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
