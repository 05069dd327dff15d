find_package(CLI11 REQUIRED)

aqlet_add_room(cli arg_spec.cpp npy.cpp output_file.cpp scalar_type.cpp)
target_link_libraries(aqlet_cli PUBLIC aqlet_common)
aqlet_link_llvm(aqlet_cli ${AQLET_LLVM} support)

add_executable(aqlet-command main.cpp conform.cpp conform_output.cpp diff.cpp doctor.cpp exec.cpp inspect.cpp
               exec_findings.cpp exec_output.cpp launch_options.cpp plan.cpp run.cpp views.cpp)
add_executable(aqlet::command ALIAS aqlet-command)
target_link_libraries(aqlet-command PRIVATE aqlet_cli aqlet_conform aqlet_diff aqlet_virtual_device_headers CLI11::CLI11)
aqlet_link_llvm(aqlet-command ${AQLET_LLVM} support)
target_link_options(aqlet-command PRIVATE LINKER:--gc-sections LINKER:--as-needed LINKER:--exclude-libs,ALL)
set_target_properties(aqlet-command PROPERTIES OUTPUT_NAME aqlet EXPORT_NAME command)
# It gains little from more, and JSON and above all CLI11 are slow to compile with it.
target_compile_options(aqlet-command PRIVATE -O1)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -Og)
add_dependencies(aqlet-command aqlet-kfd aqlet-preload)
