whittle_test(glsl SOURCES compile_test.cpp expansion_test.cpp precise_test.cpp LIBS whittle_glsl whittle_passes whittle_reflect)
