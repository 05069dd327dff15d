# The plugin links nothing: the compiler that loads it has the symbols. As part of aqlet it is built for each LLVM that
# was found. This folder also builds alone, with only the headers of one LLVM, and gives DIR/aqlet-lower-N.so:
#
#   cmake -S src/lowering -B DIR -DLLVM_DIR=PREFIX/lib/cmake/llvm && cmake --build DIR

cmake_minimum_required(VERSION 3.22)

set(sources
    address_table.cpp barriers.cpp calls.cpp closure.cpp copies.cpp facts.cpp frames.cpp function_rewriter.cpp ir.cpp
    kernargs.cpp lives.cpp lower_lds.cpp noalias.cpp options.cpp overlay.cpp packing.cpp plugin.cpp record.cpp
    remarks.cpp rewrite.cpp shield.cpp usage.cpp verify.cpp)

# Without RTTI, one build suits an LLVM that has it and one that does not.
function(aqlet_compile_against_llvm target headers)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti)
  target_include_directories(${target} SYSTEM PRIVATE ${headers})
  target_link_libraries(${target} PRIVATE aqlet_lowering_headers aqlet_abi_headers)
endfunction()

function(aqlet_add_plugin major headers)
  add_library(aqlet-lower-${major} MODULE ${sources})
  add_library(aqlet::lower-${major} ALIAS aqlet-lower-${major})
  aqlet_compile_against_llvm(aqlet-lower-${major} "${headers}")
  target_link_options(aqlet-lower-${major} PRIVATE LINKER:--gc-sections)
  # Parsing LLVM's headers is most of the work, so it is done once.
  set_target_properties(aqlet-lower-${major} PROPERTIES PREFIX "" EXPORT_NAME lower-${major} UNITY_BUILD ON
                        UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON CXX_SCAN_FOR_MODULES OFF)
endfunction()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # LLVM's package tests for its dependencies in C.
  project(aqlet-lower LANGUAGES C CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  include(../../cmake/AqletLlvmMajors.cmake)
  find_package(LLVM REQUIRED CONFIG)
  if(NOT LLVM_VERSION_MAJOR IN_LIST AQLET_LLVM_MAJORS)
    list(JOIN AQLET_LLVM_MAJORS ", " majors)
    message(FATAL_ERROR "${LLVM_DIR} is LLVM ${LLVM_PACKAGE_VERSION}, and the plugin builds for ${majors}. "
                        "Set LLVM_DIR to the folder lib/cmake/llvm of the compiler that will load it.")
  endif()
  add_library(aqlet_lowering_headers INTERFACE)
  add_library(aqlet_abi_headers INTERFACE)
  target_include_directories(aqlet_abi_headers INTERFACE .. ../../include)
  aqlet_add_plugin(${LLVM_VERSION_MAJOR} "${LLVM_INCLUDE_DIRS}")
  return()
endif()

# Nothing links this: it gives editors and clang-tidy their compile commands.
aqlet_add_room(lowering ${sources})
set_target_properties(aqlet_lowering PROPERTIES EXCLUDE_FROM_ALL ON)
aqlet_compile_against_llvm(aqlet_lowering ${AQLET_LLVM${AQLET_LLVM}_INCLUDEDIR})

# A stock compiler cannot load a sanitised plugin.
if(AQLET_SANITIZE)
  return()
endif()

add_custom_target(aqlet-plugins)
foreach(major IN LISTS AQLET_LLVM_FOUND_MAJORS)
  aqlet_add_plugin(${major} ${AQLET_LLVM${major}_INCLUDEDIR})
  add_dependencies(aqlet-plugins aqlet-lower-${major})
endforeach()
