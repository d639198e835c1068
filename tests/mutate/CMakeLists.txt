whittle_test(mutate SOURCES mutate_test.cpp LIBS whittle_glsl whittle_mutate RUNS_PROGRAM)
