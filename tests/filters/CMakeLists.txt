whittle_test(filters SOURCES filter_test.cpp gather_test.cpp LIBS whittle_exec whittle_glsl whittle_vulkan RUNS_PROGRAM)
