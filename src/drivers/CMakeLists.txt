# The interfaces of the software GPU and of the virtual device are needed whether or not those are built.
aqlet_add_door(machine ${PROJECT_SOURCE_DIR}/src/sim)
aqlet_add_door(virtual_device ${PROJECT_SOURCE_DIR}/src/kfd/virtual_device)

find_path(AQLET_HSA_INCLUDE_DIR hsa/hsa_ext_amd.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
if(NOT AQLET_HSA_INCLUDE_DIR)
  message(FATAL_ERROR "aqlet needs ROCr's headers (Debian: libhsa-runtime-dev). Set ROCM_PATH if they are elsewhere.")
endif()
add_library(aqlet_hsa_api INTERFACE)
target_include_directories(aqlet_hsa_api SYSTEM INTERFACE ${AQLET_HSA_INCLUDE_DIR})

aqlet_add_room(drivers hsa/agent.cpp hsa/api.cpp hsa/code.cpp hsa/driver.cpp hsa/faults.cpp hsa/memory.cpp hsa/queue.cpp
               hsa/system.cpp hsa/transfers.cpp sim/driver.cpp sim/leak_watch.cpp sim/loans.cpp sim/questions.cpp
               sim/ones.cpp sim/system.cpp)
target_link_libraries(aqlet_drivers PUBLIC aqlet_runtime aqlet_hsa_api aqlet_machine_headers
                      PRIVATE aqlet_virtual_device_headers)
