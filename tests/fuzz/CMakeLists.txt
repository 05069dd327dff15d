# These few files spare the fuzzer a build of the whole runtime and its drivers.
set(readers src/runtime/services/device_printf.cpp tools/cli/arg_spec.cpp tools/cli/npy.cpp tools/cli/scalar_type.cpp
    tools/common/input_file.cpp tools/common/numbers.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(aqlet_fuzz_readers OBJECT ${readers})
target_link_libraries(aqlet_fuzz_readers PUBLIC aqlet_object aqlet_plan aqlet_cli_headers aqlet_common_headers
                      aqlet_runtime_headers)
aqlet_link_llvm(aqlet_fuzz_readers ${AQLET_LLVM} support)

add_library(aqlet_fuzz_targets OBJECT libfuzzer.cpp seeds.cpp targets.cpp)
target_link_libraries(aqlet_fuzz_targets PUBLIC aqlet_samples aqlet_fuzz_readers)

# The test of the seeds links all that the fuzzer does and no more, so that the fuzzer cannot rot.
set(parts aqlet_fuzz_targets aqlet_fuzz_readers)
if(NOT AQLET_FUZZ)
  foreach(part ${parts})
    target_compile_options(${part} PRIVATE -O0)
  endforeach()
  aqlet_add_tests(fuzz SOURCES seeds_test.cpp LIBRARIES ${parts})
  return()
endif()

add_executable(aqlet-fuzz)
target_link_libraries(aqlet-fuzz PRIVATE ${parts})
target_link_options(aqlet-fuzz PRIVATE -fsanitize=fuzzer)
foreach(measured aqlet_fuzz_readers aqlet_support aqlet_abi aqlet_object aqlet_plan)
  target_compile_options(${measured} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
