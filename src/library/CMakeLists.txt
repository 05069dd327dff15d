# libaqlet.so: the rooms, and the few calls that choose between them.
aqlet_add_room(library open.cpp)
target_link_libraries(aqlet_library PUBLIC aqlet_drivers)
target_compile_definitions(aqlet_library PRIVATE AQLET_VERSION="${PROJECT_VERSION}")

set(rooms aqlet_capi aqlet_library aqlet_testing aqlet_hip aqlet_drivers aqlet_runtime aqlet_plan aqlet_object
          aqlet_abi aqlet_support)
list(TRANSFORM rooms REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(aqlet SHARED ${objects})
add_library(aqlet::aqlet ALIAS aqlet)
target_link_libraries(aqlet PRIVATE ${rooms})
if(TARGET aqlet-sim)
  add_dependencies(aqlet aqlet-sim)
endif()
target_include_directories(aqlet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(aqlet INTERFACE cxx_std_20)
# The soname never changes, because C programs keep running. exports.map keeps stale C++ programs out.
set_target_properties(aqlet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(aqlet PRIVATE LINKER:-Bsymbolic-functions)
configure_file(exports.map exports.map @ONLY)
aqlet_seal(aqlet ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
