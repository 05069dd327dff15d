cmake_minimum_required(VERSION 3.22)
project(aqlet VERSION 0.1.0 DESCRIPTION "Fast, checked kernel launches for AMD GPUs" LANGUAGES C CXX)

option(AQLET_BUILD_TOOLS "Build the aqlet command" ${PROJECT_IS_TOP_LEVEL})
option(AQLET_BUILD_SIM "Build the software GPU (needs LLVM 22)" ON)
option(AQLET_BUILD_PLUGIN "Build the LLVM plugin for each LLVM that is found" ${PROJECT_IS_TOP_LEVEL})
option(AQLET_BUILD_TESTS "Build the tests, examples and benchmarks" OFF)
option(AQLET_WERROR "Treat warnings as errors" OFF)
set(AQLET_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Rooms.cmake)
include(cmake/Llvm.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(src/abi)
add_subdirectory(src/object)
add_subdirectory(src/plan)
if(AQLET_BUILD_SIM AND AQLET_LLVM22_FOUND)
  add_subdirectory(src/sim)
endif()

if(AQLET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
