# Finds LLVM installations by major version. LLVM's own CMake package cannot be loaded twice in one project, and the
# plugin is built for several, so this asks llvm-config instead.

# Sets AQLET_LLVM<major>_FOUND and, if it is true, _CONFIG, _INCLUDEDIR, _LIBDIR and _BINDIR.
function(aqlet_find_llvm major)
  set(prefix AQLET_LLVM${major})
  set(${prefix}_FOUND FALSE PARENT_SCOPE)
  find_program(${prefix}_CONFIG NAMES llvm-config-${major} llvm-config DOC "llvm-config of LLVM ${major}")
  if(NOT ${prefix}_CONFIG)
    return()
  endif()
  execute_process(COMMAND ${${prefix}_CONFIG} --version --includedir --libdir --bindir
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" answer "${answer}")
  list(POP_FRONT answer version includedir libdir bindir)
  if(NOT version MATCHES "^${major}\\." OR NOT EXISTS "${includedir}/llvm/Object/ELF.h")
    unset(${prefix}_CONFIG CACHE)
    return()
  endif()
  set(${prefix}_FOUND TRUE PARENT_SCOPE)
  set(${prefix}_INCLUDEDIR ${includedir} PARENT_SCOPE)
  set(${prefix}_LIBDIR ${libdir} PARENT_SCOPE)
  set(${prefix}_BINDIR ${bindir} PARENT_SCOPE)
endfunction()

# Gives `target` the headers of LLVM `major` and links the named components statically and privately.
function(aqlet_link_llvm target major)
  execute_process(COMMAND ${AQLET_LLVM${major}_CONFIG} --link-static --libfiles ${ARGN}
                  OUTPUT_VARIABLE archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(archives UNIX_COMMAND "${archives}")
  target_include_directories(${target} SYSTEM PRIVATE ${AQLET_LLVM${major}_INCLUDEDIR})
  target_link_libraries(${target} PRIVATE ${archives} ZLIB::ZLIB ${AQLET_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

find_package(ZLIB REQUIRED)
find_library(AQLET_ZSTD zstd REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/AqletLlvmMajors.cmake)
set(AQLET_LLVM_FOUND_MAJORS)
foreach(major IN LISTS AQLET_LLVM_MAJORS)
  aqlet_find_llvm(${major})
  if(AQLET_LLVM${major}_FOUND)
    list(APPEND AQLET_LLVM_FOUND_MAJORS ${major})
  endif()
endforeach()

if(AQLET_LLVM_REFERENCE IN_LIST AQLET_LLVM_FOUND_MAJORS)
  set(AQLET_LLVM ${AQLET_LLVM_REFERENCE})
elseif(AQLET_LLVM_FOUND_MAJORS)
  list(GET AQLET_LLVM_FOUND_MAJORS 0 AQLET_LLVM)
else()
  message(FATAL_ERROR "aqlet needs the headers and static libraries of LLVM (Debian: llvm-${AQLET_LLVM_REFERENCE}-dev). "
                      "Set AQLET_LLVM${AQLET_LLVM_REFERENCE}_CONFIG to the llvm-config of an installation elsewhere.")
endif()
