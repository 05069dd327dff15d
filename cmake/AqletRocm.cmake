# Finds HIP's headers and the device libraries for aqlet_add_kernels. ROCm's own compiler knows where they are, but a
# distribution's clang does not, and may be years newer than they are. This file is installed with the package.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Sets the cache variables AQLET_HIP_PATH and AQLET_DEVICE_LIBS, preferring what came with AQLET_CLANG.
function(_aqlet_find_rocm)
  if(AQLET_HIP_PATH AND AQLET_DEVICE_LIBS)
    return()
  endif()
  execute_process(COMMAND "${AQLET_CLANG}" -print-resource-dir
                  OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # ROCm keeps its LLVM in ROOT/llvm or ROOT/lib/llvm, and clang its resources in LLVM/lib/clang/N.
  find_path(AQLET_HIP_PATH include/hip/hip_version.h DOC "The prefix of HIP's headers"
            HINTS ENV ROCM_PATH "${resources}/../../../.." "${resources}/../../../../.." PATHS /opt/rocm /usr)
  file(GLOB other_clangs "${AQLET_HIP_PATH}/lib/llvm*/lib/clang/*")
  find_path(AQLET_DEVICE_LIBS ockl.bc DOC "The folder of ROCm's device libraries" PATH_SUFFIXES amdgcn/bitcode
            HINTS "${resources}" "${resources}/lib" "${AQLET_HIP_PATH}" "${AQLET_HIP_PATH}/lib"
                  "${AQLET_HIP_PATH}/lib/${CMAKE_LIBRARY_ARCHITECTURE}" ${other_clangs})
endfunction()

# Adds the library `name`, which is one constant, to `folder` if it is not there.
function(_aqlet_add_constant folder name symbol value)
  if(EXISTS "${folder}/${name}.bc")
    return()
  endif()
  file(WRITE "${folder}/${name}.ll" "@${symbol} = linkonce_odr hidden addrspace(4) constant i32 ${value}\n")
  execute_process(COMMAND "${AQLET_CLANG}" --target=amdgcn-amd-amdhsa -nogpulib -w -c -emit-llvm
                          "${folder}/${name}.ll" -o "${folder}/${name}.bc" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets `out` to the flags for the device libraries. Those of Debian 12 predate gfx942, gfx11 and code object v6, and
# for each lack only one constant, which goes into a copy of them in `scratch`.
function(_aqlet_library_flags out gpu clang_major scratch)
  set(folder "${AQLET_DEVICE_LIBS}")
  if(NOT EXISTS "${folder}/oclc_abi_version_600.bc" AND gpu MATCHES "^gfx(([0-9]+)([0-9])([0-9a-f]))($|:)")
    math(EXPR version "${CMAKE_MATCH_2} * 1000 + ${CMAKE_MATCH_3} * 100 + 0x${CMAKE_MATCH_4}")
    set(folder "${scratch}/device-libraries")
    file(COPY "${AQLET_DEVICE_LIBS}/" DESTINATION "${folder}")
    _aqlet_add_constant("${folder}" oclc_isa_version_${CMAKE_MATCH_1} __oclc_ISA_version ${version})
    _aqlet_add_constant("${folder}" oclc_abi_version_600 __oclc_ABI_version 600)
  endif()
  set(flags "--rocm-device-lib-path=${folder}")
  # clang 22 no longer links these, which older releases need.
  foreach(library hip oclc_daz_opt_off oclc_correctly_rounded_sqrt_on)
    if(clang_major GREATER_EQUAL 22 AND EXISTS "${folder}/${library}.bc")
      list(APPEND flags -Xclang -mlink-builtin-bitcode -Xclang "${folder}/${library}.bc")
    endif()
  endforeach()
  set(${out} ${flags} PARENT_SCOPE)
endfunction()

# Sets `out` to the flags for HIP's headers. clang 22 has dropped some names that those of older releases use.
function(_aqlet_header_flags out gpu clang_major options)
  set(flags "--rocm-path=${AQLET_HIP_PATH}")
  file(STRINGS "${AQLET_HIP_PATH}/include/hip/hip_version.h" hip_major REGEX "define HIP_VERSION_MAJOR ")
  string(REGEX MATCH "[0-9]+" hip_major "${hip_major}")
  if(clang_major GREATER_EQUAL 22 AND hip_major LESS 7)
    set(wave 64)
    if(gpu MATCHES "^gfx1" AND NOT "-mwavefrontsize64" IN_LIST options)
      set(wave 32)
    endif()
    list(APPEND flags -D__AMDGCN_WAVEFRONT_SIZE=${wave})
  endif()
  if(clang_major GREATER_EQUAL 22 AND hip_major LESS 6)
    list(APPEND flags "-D__llvm_amdgcn_rcp_f16(x)=(1/(x))" "-D__llvm_amdgcn_rcp_2f16(x)=(1/(x))")
  endif()
  set(${out} ${flags} PARENT_SCOPE)
endfunction()

# Sets `out` to the flags that give `source` the parts of ROCm which `options` neither turns off nor names. If one is
# not found, clang says so.
function(_aqlet_rocm_flags out source gpu clang_major options scratch)
  set(libraries)
  set(headers)
  if(NOT options MATCHES "--(rocm|hip)-(device-lib-)?path")
    if(NOT "-nogpulib" IN_LIST options)
      _aqlet_find_rocm()
      if(AQLET_DEVICE_LIBS)
        _aqlet_library_flags(libraries ${gpu} "${clang_major}" "${scratch}")
      endif()
    endif()
    if(NOT "-nogpuinc" IN_LIST options AND NOT source MATCHES "\\.cl$")
      _aqlet_find_rocm()
      if(AQLET_HIP_PATH)
        _aqlet_header_flags(headers ${gpu} "${clang_major}" "${options}")
      endif()
    endif()
  endif()
  set(${out} ${libraries} ${headers} PARENT_SCOPE)
endfunction()

cmake_policy(POP)
