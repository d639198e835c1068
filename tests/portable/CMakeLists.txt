whittle_test(portable SOURCES execute_test.cpp glsl_test.cpp LIBS whittle_execute_api whittle_glsl whittle_passes)
