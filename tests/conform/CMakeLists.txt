aqlet_add_tests(conform SOURCES conform_test.cpp sick_test.cpp LIBRARIES aqlet nlohmann_json::nlohmann_json)
add_dependencies(conform_tests aqlet-product)
