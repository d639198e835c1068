whittle_test(tune SOURCES command_test.cpp recipe_test.cpp search_test.cpp LIBS whittle_tune RUNS_PROGRAM)
