# One process for all of them, since importing Triton and PyTorch takes longer than most of the tests.
add_test(NAME python.pytest COMMAND $CACHE{Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python.pytest PROPERTIES LABELS python TIMEOUT 3600)
