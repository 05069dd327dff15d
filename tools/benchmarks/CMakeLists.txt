# tools/bench builds these when it needs them. The peers are to be as fast as the compiler can make them.
add_compile_options(-O3)

add_executable(aqlet-bench-launch EXCLUDE_FROM_ALL launch.cpp launch_peers.cpp launch_shapes.cpp)
target_link_libraries(aqlet-bench-launch PRIVATE aqlet aqlet_abi aqlet_hsa_api nlohmann_json::nlohmann_json)
target_compile_definitions(aqlet-bench-launch PRIVATE __HIP_PLATFORM_AMD__)

# Two programs, so that neither's memory counts against the other.
add_executable(aqlet-bench-load EXCLUDE_FROM_ALL load_aqlet.cpp)
target_link_libraries(aqlet-bench-load PRIVATE aqlet)
add_executable(aqlet-bench-load-comgr EXCLUDE_FROM_ALL load_comgr.cpp)
target_link_libraries(aqlet-bench-load-comgr PRIVATE amd_comgr)

# Its native loop is written for AVX2.
if(TARGET aqlet-sim AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_package(OpenCL REQUIRED)
  add_executable(aqlet-bench-sim EXCLUDE_FROM_ALL sim.cpp sim_gemm.cpp sim_opencl.cpp)
  target_link_libraries(aqlet-bench-sim PRIVATE aqlet aqlet_harness OpenCL::OpenCL nlohmann_json::nlohmann_json)
  add_dependencies(aqlet-bench-sim aqlet-sim)
endif()

if(TARGET aqlet-sim)
  add_executable(aqlet-bench-growth EXCLUDE_FROM_ALL sim_growth.cpp)
  target_link_libraries(aqlet-bench-growth PRIVATE aqlet nlohmann_json::nlohmann_json)
  add_dependencies(aqlet-bench-growth aqlet-sim)
endif()
