# A user's project. build_test.cpp copies it to a folder with a space in its name, and sets MODULE, MAJOR and PLUGIN.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

add_library(aqlet::lower-${MAJOR} MODULE IMPORTED)
set_target_properties(aqlet::lower-${MAJOR} PROPERTIES IMPORTED_LOCATION "${PLUGIN}")
include("${MODULE}")

set(bare -nogpuinc -nogpulib)
aqlet_add_kernels(single SOURCES single.cl TARGETS gfx90a CODE_OBJECT_VERSION 4 OPTIONS ${bare})
aqlet_add_kernels(stock SOURCES single.cl TARGETS gfx90a NO_PLUGIN OPTIONS ${bare} OUTPUT "out put/stock.co")
aqlet_add_kernels(two-units SOURCES caller.hip callee.hip TARGETS gfx90a:xnack- gfx1100 PLUGIN_OPTIONS red-zones=16
                  OPTIONS ${bare} EMBED)

file(CONFIGURE OUTPUT dump.cpp CONTENT [[
#include <cstdio>
#include "two-units.hpp"
int main() {
  const std::span<const std::byte> bytes = aqlet::embedded::two_units();
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
]])
add_executable(dump "${PROJECT_BINARY_DIR}/dump.cpp")
target_link_libraries(dump PRIVATE two-units)

if(ORDINARY)
  aqlet_add_kernels(ordinary SOURCES ordinary.hip TARGETS gfx942 gfx1100
                    OPTIONS -include hip/hip_runtime.h -include hip/hip_fp16.h)
endif()

if(MISTAKE)
  aqlet_add_kernels(mistake SOURCES single.cl ${MISTAKE})
endif()
