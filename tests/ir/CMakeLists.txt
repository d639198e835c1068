whittle_test(ir SOURCES builder_test.cpp LIBS whittle_ir)
