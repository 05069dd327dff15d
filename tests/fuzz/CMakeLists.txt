# libfuzzer.cpp is compiled in every build, so that it cannot rot; only aqlet-fuzz calls it.
add_library(aqlet_fuzz_targets OBJECT libfuzzer.cpp seeds.cpp targets.cpp)
target_link_libraries(aqlet_fuzz_targets PUBLIC aqlet_samples aqlet_object aqlet_plan aqlet_cli_headers
                      aqlet_common_headers aqlet_runtime_headers)

if(NOT AQLET_FUZZ)
  target_compile_options(aqlet_fuzz_targets PRIVATE -O0)
  aqlet_add_tests(fuzz SOURCES seeds_test.cpp LIBRARIES aqlet_fuzz_targets aqlet_runtime aqlet_cli)
  return()
endif()

# These few files spare the fuzzer a build of the whole runtime and its drivers.
set(readers src/runtime/services/device_printf.cpp tools/cli/arg_spec.cpp tools/cli/npy.cpp tools/cli/scalar_type.cpp
    tools/common/input_file.cpp tools/common/numbers.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(aqlet-fuzz ${readers})
target_link_libraries(aqlet-fuzz PRIVATE aqlet_fuzz_targets)
aqlet_link_llvm(aqlet-fuzz ${AQLET_LLVM} support)
target_link_options(aqlet-fuzz PRIVATE -fsanitize=fuzzer)
foreach(measured aqlet-fuzz aqlet_support aqlet_abi aqlet_object aqlet_plan)
  target_compile_options(${measured} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
