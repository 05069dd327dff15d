# cmake -S examples/solver -B /tmp/solver -DCMAKE_CXX_COMPILER=hipcc -DGPU_TARGETS=gfx90a -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(solver LANGUAGES CXX)

find_package(hip REQUIRED)
find_package(aqlet REQUIRED)

add_executable(solver solver.hip)
set_source_files_properties(solver.hip PROPERTIES LANGUAGE CXX)
target_link_libraries(solver PRIVATE hip::device aqlet::aqlet)
