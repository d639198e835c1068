whittle_test(exec SOURCES exec_test.cpp lanes_test.cpp matrices_test.cpp LIBS whittle_check whittle_glsl)
