whittle_test(cost SOURCES command_test.cpp counts_test.cpp LIBS whittle_cost whittle_glsl RUNS_PROGRAM)
add_test(NAME cost_page COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/page_test.py $<TARGET_FILE:whittle>)
set_tests_properties(cost_page PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
