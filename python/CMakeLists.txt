# The Python package. scikit-build-core installs it into a wheel; otherwise build/lib/python is a folder to import from.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 2.12 CONFIG REQUIRED)

# Neither nanobind's files nor these, which each intern the names that they use, can be compiled at once.
set(CMAKE_UNITY_BUILD OFF)
set(launching src/arguments.cpp src/interpreter.cpp src/queues.cpp src/triton_dispatch.cpp src/triton_launch.cpp)
set(others src/buffers.cpp src/files.cpp src/kernels.cpp src/module.cpp src/recordings.cpp src/triton_arrays.cpp)
nanobind_add_module(aqlet-python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN aqlet ${launching} ${others})
target_link_libraries(aqlet-python PRIVATE aqlet)
# A RUNPATH would hide the interpreter's own path, and load the system's older C++ library where PyTorch needs conda's.
target_link_options(aqlet-python PRIVATE LINKER:--disable-new-dtags)
target_compile_options(aqlet-python PRIVATE -O2 -fno-plt)
set_source_files_properties(${others} PROPERTIES COMPILE_OPTIONS -O1)
# nanobind's own sources are not ours to hold to our warnings.
target_compile_options(nanobind-static PRIVATE -w -O2)

set(site ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python)
# By this name the software GPU knows that a buffer was not allocated in the user's own code.
set_target_properties(aqlet-python PROPERTIES OUTPUT_NAME _aqlet LIBRARY_OUTPUT_DIRECTORY ${site}/aqlet INSTALL_RPATH $ORIGIN)

if(SKBUILD)
  if(NOT TARGET aqlet-sim)
    message(FATAL_ERROR "The wheel holds the software GPU, which needs LLVM 22 (Debian: llvm-22-dev).")
  endif()
  install(TARGETS aqlet-python aqlet-sim LIBRARY DESTINATION aqlet)
  aqlet_install_notices(aqlet/notices llvm-${AQLET_LLVM}-dev libfmt-dev nlohmann-json3-dev)
  file(GLOB notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${notice} DESTINATION aqlet/notices RENAME nanobind)
  # A wheel cannot hold the usual links.
  install(PROGRAMS $<TARGET_FILE:aqlet> DESTINATION aqlet RENAME $<TARGET_SONAME_FILE_NAME:aqlet>)
  return()
endif()

file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} aqlet/*.py aqlet/*.pyi aqlet/*.typed)
file(MAKE_DIRECTORY ${site}/aqlet)
foreach(part IN LISTS parts ITEMS aqlet/triton)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${site}/${part} SYMBOLIC)
endforeach()
# What an installer would make of pyproject.toml, as far as pytest needs it.
file(WRITE ${site}/aqlet.dist-info/METADATA "Metadata-Version: 2.1\nName: aqlet\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${site}/aqlet.dist-info/entry_points.txt "[pytest11]\naqlet = aqlet._pytest\n")
