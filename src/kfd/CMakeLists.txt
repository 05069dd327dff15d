find_path(AQLET_DRM_INCLUDE_DIR libdrm/amdgpu.h)
if(NOT AQLET_DRM_INCLUDE_DIR)
  message(FATAL_ERROR "`aqlet exec` needs libdrm's headers (Debian: libdrm-dev). Or set AQLET_BUILD_TOOLS=OFF.")
endif()
aqlet_add_door(kfd ${CMAKE_CURRENT_SOURCE_DIR})
# <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian ships as <libdrm/drm.h>.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/drm-include)
file(CREATE_LINK ${AQLET_DRM_INCLUDE_DIR}/libdrm ${PROJECT_BINARY_DIR}/drm-include/drm SYMBOLIC)
target_include_directories(aqlet_kfd_headers SYSTEM INTERFACE ${AQLET_DRM_INCLUDE_DIR} ${PROJECT_BINARY_DIR}/drm-include)
target_link_libraries(aqlet_kfd_headers INTERFACE aqlet_virtual_device_headers)

add_library(aqlet-kfd MODULE device.cpp entry.cpp events.cpp memory.cpp queue.cpp report.cpp settings.cpp
            finding_record.cpp program_code.cpp sharing.cpp supervisor.cpp ticket.cpp
            topology.cpp tool/allocations.cpp tool/code.cpp tool/copy_engines.cpp tool/entry.cpp
            tool/signals.cpp tool/sleep.cpp)
target_link_libraries(aqlet-kfd PRIVATE aqlet_kfd_headers aqlet_machine_headers aqlet_hsa_api aqlet_object
                      nlohmann_json::nlohmann_json Threads::Threads)
aqlet_seal(aqlet-kfd ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The preload goes into every child process, so it needs nothing but libc. Linking the C++ library would also load the
# system's copy ahead of a newer one that ROCm brings with it.
add_library(aqlet-preload MODULE preload.cpp hip_calls.cpp stream_queues.cpp)
target_link_libraries(aqlet-preload PRIVATE aqlet_kfd_headers ${CMAKE_DL_LIBS})
target_compile_options(aqlet-preload PRIVATE -fno-exceptions -fno-threadsafe-statics -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(aqlet-preload PRIVATE -fno-sanitize=all LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload.map)
set_target_properties(aqlet-preload PROPERTIES LINKER_LANGUAGE C LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/preload.map)
