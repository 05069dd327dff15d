# Compiles HIP and OpenCL kernels with clang and aqlet's LLVM plugin. This file is installed with the package, so it
# relies only on the two that it includes.
#
#   aqlet_add_kernels(NAME SOURCES file... TARGETS gfx...
#                     [CODE_OBJECT_VERSION N] [OPTIONS flag...] [NO_PLUGIN | PLUGIN_OPTIONS option...]
#                     [OUTPUT path] [EMBED])
#
# The result is a code object, or an offload bundle for several targets. It goes to OUTPUT, by default NAME.hsaco in the
# current build folder, and the property AQLET_KERNELS_FILE of the target NAME holds its path. Files that end in .cl
# are OpenCL and all others HIP. Several sources are linked as IR, so they may call each other.
#
# With EMBED, NAME is a library, and its header "NAME.hpp" declares
#
#   std::span<const std::byte> aqlet::embedded::NAME() noexcept;
#
# The cache variable AQLET_CLANG selects the compiler, and AQLET_PLUGIN a plugin that was built alone for it.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

include("${CMAKE_CURRENT_LIST_DIR}/AqletRocm.cmake")

set(AQLET_PLUGIN "" CACHE FILEPATH "The plugin for AQLET_CLANG, if aqlet has none that fits")

# Sets AQLET_CLANG, `major` to its version, and `plugin` to the plugin that fits it, if there is one.
function(_aqlet_find_clang major plugin)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AqletLlvmMajors.cmake")
  list(REVERSE AQLET_LLVM_MAJORS)
  set(with_plugin)
  set(others)
  foreach(version ${AQLET_LLVM_REFERENCE} ${AQLET_LLVM_MAJORS})
    if(TARGET aqlet::lower-${version})
      list(APPEND with_plugin clang-${version})
    endif()
    list(APPEND others clang-${version})
  endforeach()
  find_program(AQLET_CLANG NAMES ${with_plugin} ${others} amdclang clang PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin
               DOC "The clang that compiles kernels")
  if(NOT AQLET_CLANG)
    string(REPLACE "N" ${AQLET_LLVM_REFERENCE} packages "clang-N clang-tools-N lld-N")
    message(FATAL_ERROR "aqlet_add_kernels needs clang and lld (Debian: ${packages}). "
                        "Set AQLET_CLANG to a clang that is not on PATH.")
  endif()
  execute_process(COMMAND "${AQLET_CLANG}" --version OUTPUT_VARIABLE banner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "${AQLET_CLANG_BANNER}" banner "${banner}")
  set(${major} "${CMAKE_MATCH_2}" PARENT_SCOPE)
  set(fitting "${AQLET_PLUGIN}")
  if(NOT fitting AND NOT CMAKE_MATCH_1 AND TARGET aqlet::lower-${CMAKE_MATCH_2})
    set(fitting $<TARGET_FILE:aqlet::lower-${CMAKE_MATCH_2}>)
  endif()
  set(${plugin} "${fitting}" PARENT_SCOPE)
endfunction()

# Sets `out` to what a user can do about a compiler of version `major` that has no plugin.
function(_aqlet_plugin_advice out major)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AqletLlvmMajors.cmake")
  if(NOT major IN_LIST AQLET_LLVM_MAJORS)
    list(JOIN AQLET_LLVM_MAJORS ", " majors)
    set(${out} "The plugin builds for LLVM ${majors}; set AQLET_CLANG to such a compiler." PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND "${AQLET_CLANG}" -print-resource-dir
                  OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(SET package NORMALIZE "${resources}/../../cmake/llvm")
  string(CONCAT advice "To build one, install that compiler's LLVM headers and run, in aqlet's source folder:\n"
                "  cmake -S src/lowering -B DIR -DLLVM_DIR=${package} && cmake --build DIR\n"
                "Then set AQLET_PLUGIN to DIR/aqlet-lower-${major}.so.")
  set(${out} "${advice}" PARENT_SCOPE)
endfunction()

# Sets `out` to the flags that compile `source` to a code object for `gpu`. `version` may be empty.
function(_aqlet_language_flags out source gpu version)
  set(flags -xhip --cuda-device-only --no-gpu-bundle-output --offload-arch=${gpu})
  if(source MATCHES "\\.cl$")
    set(flags -xcl --target=amdgcn-amd-amdhsa -mcpu=${gpu})
  endif()
  if(version)
    list(APPEND flags -mcode-object-version=${version})
  endif()
  set(${out} ${flags} -O2 PARENT_SCOPE)
endfunction()

# Adds the rules that make the code object `output` for one GPU. Reads the variables of aqlet_add_kernels.
function(_aqlet_compile_kernels gpu output)
  set(for_compiler)
  set(for_linker)
  if(plugin)
    set(for_compiler "-fpass-plugin=${plugin}")
    set(for_linker -Xlinker "--load-pass-plugin=${plugin}")
  endif()

  list(LENGTH sources count)
  set(units)
  foreach(source IN LISTS sources)
    _aqlet_language_flags(language "${source}" ${gpu} "${arg_CODE_OBJECT_VERSION}")
    _aqlet_rocm_flags(rocm "${source}" ${gpu} "${major}" "${flags}" "${folder}")
    set(as_ir -fgpu-rdc -emit-llvm)
    if(source MATCHES "\\.cl$")
      set(as_ir -flto)
    endif()
    set(unit "${output}")
    set(step ${for_compiler})
    if(count GREATER 1)
      list(LENGTH units index)
      set(unit "${output}.${index}.bc")
      set(step ${as_ir} -c)
    endif()
    list(APPEND units "${unit}")
    # The driver of clang 22 ignores -MD for HIP device code, so the request goes straight to the front end.
    string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${unit}")
    set(depfile -Xclang -dependency-file -Xclang "${unit}.d" -Xclang -MT -Xclang "${rule}" -Xclang -sys-header-deps)
    cmake_path(GET source FILENAME shown)
    add_custom_command(OUTPUT "${unit}"
                       COMMAND "${AQLET_CLANG}" ${language} ${rocm} ${step} ${flags} ${depfile} -o "${unit}" "${source}"
                       DEPENDS "${source}" ${plugin} DEPFILE "${unit}.d"
                       COMMENT "Compiling ${shown} for ${gpu}" COMMAND_EXPAND_LISTS VERBATIM)
  endforeach()

  if(count GREATER 1)
    _aqlet_language_flags(target .cl ${gpu} "${arg_CODE_OBJECT_VERSION}")
    add_custom_command(OUTPUT "${output}"
                       COMMAND "${AQLET_CLANG}" ${target} -xnone -flto -Qunused-arguments ${flags} -nogpulib
                               ${for_linker} -o "${output}" ${units}
                       DEPENDS ${units} ${plugin}
                       COMMENT "Linking the kernels ${name} for ${gpu}" COMMAND_EXPAND_LISTS VERBATIM)
  endif()
endfunction()

# Adds the rules that make one code object for each of `gpus` in `folder`, and the bundle `output` from them.
function(_aqlet_bundle_kernels gpus folder output)
  set(entries host-x86_64-unknown-linux-gnu)
  set(objects)
  foreach(gpu IN LISTS gpus)
    string(REPLACE ":" "_" stem "${gpu}")
    _aqlet_compile_kernels(${gpu} "${folder}/${stem}.hsaco")
    string(APPEND entries ",hipv4-amdgcn-amd-amdhsa--${gpu}")
    list(APPEND objects "${folder}/${stem}.hsaco")
  endforeach()
  list(TRANSFORM objects PREPEND -input= OUTPUT_VARIABLE inputs)
  execute_process(COMMAND "${AQLET_CLANG}" -print-prog-name=clang-offload-bundler
                  OUTPUT_VARIABLE bundler OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_custom_command(OUTPUT "${output}"
                     COMMAND "${bundler}" -type=o -bundle-align=4096 -targets=${entries} -input=/dev/null ${inputs}
                             "-output=${output}"
                     DEPENDS ${objects} COMMENT "Bundling the kernels ${name}" VERBATIM)
endfunction()

# Makes the library `name`, whose sources in `folder` hold the bytes of `file`.
function(_aqlet_embed_kernels name folder file)
  string(MAKE_C_IDENTIFIER "${name}" id)
  # The path is quoted twice: for the assembler, and for C++.
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" path "${file}")
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" path "\"${path}\"")
  file(CONFIGURE OUTPUT "${folder}/include/${name}.hpp" @ONLY CONTENT [[
// Generated by aqlet_add_kernels.
#pragma once

#include <cstddef>
#include <span>

namespace aqlet::embedded {

// The bytes last as long as the program.
std::span<const std::byte> @id@() noexcept;

}  // namespace aqlet::embedded
]])
  file(CONFIGURE OUTPUT "${folder}/embed.cpp" @ONLY CONTENT [[
// Generated by aqlet_add_kernels.
#include "@name@.hpp"

asm(".pushsection .rodata\n"
    ".balign 4096\n"
    "aqlet_embedded_@id@_begin:\n"
    ".incbin @path@\n"
    "aqlet_embedded_@id@_end:\n"
    ".popsection");

extern "C" __attribute__((visibility("hidden"))) const std::byte aqlet_embedded_@id@_begin[], aqlet_embedded_@id@_end[];

std::span<const std::byte> aqlet::embedded::@id@() noexcept {
  return {aqlet_embedded_@id@_begin, aqlet_embedded_@id@_end};
}
]])
  add_library(${name} STATIC "${folder}/embed.cpp" "${file}")
  # Link-time optimisation could part the assembler's labels from their user.
  set_source_files_properties("${folder}/embed.cpp" PROPERTIES OBJECT_DEPENDS "${file}" COMPILE_OPTIONS -fno-lto)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}/include>")
  target_compile_features(${name} PUBLIC cxx_std_20)
endfunction()

function(aqlet_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;NO_PLUGIN" "CODE_OBJECT_VERSION;OUTPUT"
                        "SOURCES;TARGETS;OPTIONS;PLUGIN_OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "aqlet_add_kernels(${name}): '${arg_UNPARSED_ARGUMENTS}' follows no keyword that takes it")
  elseif(NOT arg_SOURCES OR NOT arg_TARGETS)
    message(FATAL_ERROR "aqlet_add_kernels(${name}) needs SOURCES and TARGETS, as in: SOURCES k.hip TARGETS gfx942")
  endif()

  _aqlet_find_clang(major plugin)
  if(arg_NO_PLUGIN AND arg_PLUGIN_OPTIONS)
    message(FATAL_ERROR "aqlet_add_kernels(${name}) has PLUGIN_OPTIONS and NO_PLUGIN; drop one of them")
  elseif(arg_NO_PLUGIN)
    set(plugin)
  elseif(NOT plugin)
    _aqlet_plugin_advice(advice "${major}")
    if(arg_PLUGIN_OPTIONS)
      message(FATAL_ERROR "aqlet_add_kernels(${name}) has PLUGIN_OPTIONS, but no plugin fits ${AQLET_CLANG}. ${advice}")
    endif()
    message(STATUS "aqlet has no plugin for ${AQLET_CLANG}, so the kernels ${name} are compiled without it. ${advice}")
  endif()

  set(flags)
  if(arg_PLUGIN_OPTIONS)
    list(JOIN arg_PLUGIN_OPTIONS "," words)
    list(APPEND flags -Xclang -default-function-attr -Xclang aqlet-lower=${words})
  endif()
  list(APPEND flags ${arg_OPTIONS})

  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()

  set(output "${name}.hsaco")
  if(arg_OUTPUT)
    set(output "${arg_OUTPUT}")
  endif()
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(GET output PARENT_PATH output_folder)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels")
  file(MAKE_DIRECTORY "${folder}" "${output_folder}")

  list(REMOVE_DUPLICATES arg_TARGETS)
  list(LENGTH arg_TARGETS count)
  if(count EQUAL 1)
    _aqlet_compile_kernels(${arg_TARGETS} "${output}")
  else()
    _aqlet_bundle_kernels("${arg_TARGETS}" "${folder}" "${output}")
  endif()

  if(arg_EMBED)
    _aqlet_embed_kernels(${name} "${folder}" "${output}")
  else()
    add_custom_target(${name} ALL DEPENDS "${output}")
  endif()
  set_target_properties(${name} PROPERTIES AQLET_KERNELS_FILE "${output}")
endfunction()

cmake_policy(POP)
