# Compiles HIP and OpenCL kernels with clang and aqlet's LLVM plugin. This file is installed with the package, so it
# relies on nothing else in the project.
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
# The cache variable AQLET_CLANG selects the compiler.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Sets AQLET_CLANG, and `major` to its version. A vendor's clang gets no number: its LLVM differs from the release.
function(_aqlet_find_clang major)
  set(names)
  foreach(version 22 19)
    if(TARGET aqlet::lower-${version})
      list(APPEND names clang-${version})
    endif()
  endforeach()
  find_program(AQLET_CLANG NAMES ${names} clang-22 clang-19 clang DOC "The clang that compiles kernels")
  if(NOT AQLET_CLANG)
    message(FATAL_ERROR "aqlet_add_kernels needs clang and lld (Debian: clang-22 clang-tools-22 lld-22). "
                        "Set AQLET_CLANG to a clang that is not on PATH.")
  endif()
  execute_process(COMMAND "${AQLET_CLANG}" --version OUTPUT_VARIABLE banner COMMAND_ERROR_IS_FATAL ANY)
  set(${major} "" PARENT_SCOPE)
  if(NOT banner MATCHES "^AMD " AND banner MATCHES "clang version ([0-9]+)")
    set(${major} ${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

# Adds the rules that make the code object `output` for one GPU. Reads `name`, `sources`, `flags` and `plugin`.
function(_aqlet_compile_kernels gpu output)
  set(hip -xhip --cuda-device-only --no-gpu-bundle-output --offload-arch=${gpu})
  set(opencl -xcl --target=amdgcn-amd-amdhsa -mcpu=${gpu})
  set(for_compiler)
  set(for_linker)
  if(plugin)
    set(for_compiler "-fpass-plugin=${plugin}")
    set(for_linker -Xlinker "--load-pass-plugin=${plugin}")
  endif()

  list(LENGTH sources count)
  set(units)
  foreach(source IN LISTS sources)
    set(language ${hip})
    set(as_ir -fgpu-rdc -emit-llvm)
    if(source MATCHES "\\.cl$")
      set(language ${opencl})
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
                       COMMAND "${AQLET_CLANG}" ${language} ${step} ${flags} ${depfile} -o "${unit}" "${source}"
                       DEPENDS "${source}" ${plugin} DEPFILE "${unit}.d"
                       COMMENT "Compiling ${shown} for ${gpu}" COMMAND_EXPAND_LISTS VERBATIM)
  endforeach()

  if(count GREATER 1)
    add_custom_command(OUTPUT "${output}"
                       COMMAND "${AQLET_CLANG}" --target=amdgcn-amd-amdhsa -mcpu=${gpu} -flto -Qunused-arguments
                               ${flags} -nogpulib ${for_linker} -o "${output}" ${units}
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

  _aqlet_find_clang(major)
  set(plugin)
  if(NOT arg_NO_PLUGIN AND TARGET aqlet::lower-${major})
    set(plugin $<TARGET_FILE:aqlet::lower-${major}>)
  elseif(arg_PLUGIN_OPTIONS)
    message(FATAL_ERROR "aqlet_add_kernels(${name}) has PLUGIN_OPTIONS, but no plugin is used with ${AQLET_CLANG}. "
                        "Drop NO_PLUGIN, turn AQLET_BUILD_PLUGIN on, or set AQLET_CLANG to a clang that has a plugin.")
  elseif(NOT arg_NO_PLUGIN)
    message(STATUS "aqlet has no plugin for ${AQLET_CLANG}, so the kernels ${name} are compiled without it")
  endif()

  set(flags -O2)
  if(arg_CODE_OBJECT_VERSION)
    list(APPEND flags -mcode-object-version=${arg_CODE_OBJECT_VERSION})
  endif()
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
