whittle_test(glsl SOURCES compile_test.cpp LIBS whittle_glsl whittle_reflect)
