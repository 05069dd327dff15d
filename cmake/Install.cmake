# cmake --install, the CMake and pkg-config packages, and CPack. Everything finds the rest relative to itself, so an
# installed tree can be moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/aqlet)

install(TARGETS aqlet EXPORT aqlet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(part aqlet-sim aqlet-kfd aqlet-preload)
  if(TARGET ${part})
    install(TARGETS ${part} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()
foreach(major IN LISTS AQLET_LLVM_FOUND_MAJORS)
  if(TARGET aqlet-lower-${major})
    install(TARGETS aqlet-lower-${major} EXPORT aqlet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

if(TARGET aqlet-command)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(aqlet-command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS aqlet-command EXPORT aqlet RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/aqlet DESTINATION ${CMAKE_INSTALL_LIBDIR} PATTERN "*.d" EXCLUDE)
  install(FILES docs/aqlet.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN "*.md")

set(contained llvm-${AQLET_LLVM}-dev libfmt-dev nlohmann-json3-dev)
if(TARGET aqlet-command)
  list(APPEND contained libcli11-dev libpugixml-dev)
endif()
aqlet_install_notices(${CMAKE_INSTALL_DOCDIR}/notices ${contained})

install(EXPORT aqlet NAMESPACE aqlet:: FILE aqletTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(aqletConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/aqletConfig.cmake cmake/AqletDiff.cmake cmake/AqletExec.cmake cmake/AqletKernels.cmake
              cmake/AqletLlvmMajors.cmake cmake/AqletRocm.cmake ${PROJECT_BINARY_DIR}/aqletConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/aqlet.pc.in aqlet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/aqlet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aqlet maintainers")
set(CPACK_PACKAGE_VENDOR aqlet)
set(CPACK_PACKAGE_DESCRIPTION "A library and command that read AMDGPU code objects, check launches and write AQL packets,
with a software GPU, a conformance suite and an LLVM plugin.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# ROCr, HIP and the compilers are found at run time, and the software GPU needs none of them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libhsa-runtime64-1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libamdhip64-5, clang-22, clang-tools-22, lld-22")
include(CPack)
