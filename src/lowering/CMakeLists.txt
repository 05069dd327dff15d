# The plugin is built once for each LLVM that was found. It links nothing: the compiler that loads it has the symbols.

set(sources
    barriers.cpp calls.cpp closure.cpp frames.cpp ir.cpp kernargs.cpp lower_lds.cpp noalias.cpp options.cpp overlay.cpp
    packing.cpp plugin.cpp record.cpp remarks.cpp rewrite.cpp usage.cpp verify.cpp)

function(aqlet_use_llvm_for_plugin target major)
  execute_process(COMMAND ${AQLET_LLVM${major}_CONFIG} --has-rtti OUTPUT_VARIABLE rtti COMMAND_ERROR_IS_FATAL ANY)
  target_compile_options(${target} PRIVATE -fno-exceptions $<$<NOT:$<STREQUAL:${rtti},YES\n>>:-fno-rtti>)
  target_compile_definitions(${target} PRIVATE AQLET_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} SYSTEM PRIVATE ${AQLET_LLVM${major}_INCLUDEDIR})
  target_link_libraries(${target} PRIVATE aqlet_lowering_headers aqlet_abi_headers)
endfunction()

# Each file on its own. Nothing links this: it gives editors and clang-tidy their compile commands.
aqlet_add_room(lowering ${sources})
set_target_properties(aqlet_lowering PROPERTIES EXCLUDE_FROM_ALL ON)
aqlet_use_llvm_for_plugin(aqlet_lowering ${AQLET_LLVM})

# A stock compiler cannot load a sanitised plugin.
if(AQLET_SANITIZE)
  return()
endif()

foreach(major 19 22)
  if(AQLET_LLVM${major}_FOUND)
    add_library(aqlet-lower-${major} MODULE ${sources})
    add_library(aqlet::lower-${major} ALIAS aqlet-lower-${major})
    aqlet_use_llvm_for_plugin(aqlet-lower-${major} ${major})
    target_link_options(aqlet-lower-${major} PRIVATE LINKER:--gc-sections)
    # Parsing LLVM's headers is most of the work, so it is done once.
    set_target_properties(aqlet-lower-${major} PROPERTIES PREFIX "" EXPORT_NAME lower-${major} UNITY_BUILD ON
                          UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
