# libaqlet.so: the rooms, and the few calls that choose between them.
aqlet_add_room(library internal.cpp open.cpp)
target_link_libraries(aqlet_library PUBLIC aqlet_drivers aqlet_internal_headers)
target_compile_definitions(aqlet_library PRIVATE AQLET_VERSION="${PROJECT_VERSION}")

set(rooms aqlet_capi aqlet_library aqlet_hip aqlet_drivers aqlet_runtime aqlet_plan aqlet_object aqlet_abi)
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
set_target_properties(aqlet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(aqlet PRIVATE LINKER:-Bsymbolic-functions)
aqlet_seal(aqlet ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
