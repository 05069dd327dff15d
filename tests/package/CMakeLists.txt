aqlet_add_tests(package SOURCES docs_test.cpp package_test.cpp LIBRARIES aqlet)
add_dependencies(package_tests aqlet-product)

# The test builds these as a user would. Here they get the project's warnings, and a place in compile_commands.json.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples EXCLUDE_FROM_ALL)
