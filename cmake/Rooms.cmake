# Build settings shared by every target, and the rule that keeps the source folders ("rooms") apart.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Most of the time goes into headers, so a target's files are compiled several at once. Names in anonymous namespaces
# must therefore differ within a target. -DCMAKE_UNITY_BUILD=OFF suits work on a single file.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
endif()
# -O3 takes longer to compile, and pays only in the software GPU's loops, which ask for it.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 sees an overlap in every "literal" + std::string.
  add_compile_options(-Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # It takes each of those files for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(AQLET_WERROR)
  add_compile_options(-Werror)
endif()
if(AQLET_SANITIZE)
  add_compile_options(-fsanitize=${AQLET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${AQLET_SANITIZE})
endif()

# Makes the interface library aqlet_NAME_headers, which gives the headers of `path` as "FOLDER/header.hpp".
#
# src/ itself is on nobody's include path: each room publishes a folder that holds only a link to itself, so including
# a room that the target does not link is a compile error.
function(aqlet_add_door name path)
  get_filename_component(folder ${path} NAME)
  set(door ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${door})
  file(CREATE_LINK ${path} ${door}/${folder} SYMBOLIC)
  add_library(aqlet_${name}_headers INTERFACE)
  target_include_directories(aqlet_${name}_headers INTERFACE ${door} ${PROJECT_SOURCE_DIR}/include)
endfunction()

# aqlet_add_room(NAME SOURCE...) makes the static library aqlet_NAME from the current folder.
function(aqlet_add_room name)
  aqlet_add_door(${name} ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(aqlet_${name} STATIC ${ARGN})
  target_link_libraries(aqlet_${name} PUBLIC aqlet_${name}_headers)
endfunction()

# Links a shared library so that it exports only what the version script lists. LLVM is linked statically, and one
# leaked LLVM symbol is enough to crash a process that also loads comgr.
function(aqlet_seal target version_script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script} LINKER:--gc-sections
                      LINKER:--as-needed LINKER:-z,nodelete)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${version_script})
endfunction()
