# aqlet_install_notices(FOLDER PACKAGE...) installs the notices of the libraries whose code is compiled or linked into
# aqlet's. They come from the Debian packages that it was built with.
function(aqlet_install_notices folder)
  foreach(package IN LISTS ARGN)
    get_filename_component(notice /usr/share/doc/${package}/copyright REALPATH)
    if(EXISTS ${notice})
      install(FILES ${notice} DESTINATION ${folder} RENAME ${package})
    else()
      message(STATUS "There is no ${notice}: add that library's notice to ${folder} before you pass a package on")
    endif()
  endforeach()
endfunction()
