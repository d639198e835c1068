whittle_test(hoist SOURCES header_test.cpp hoist_test.cpp uniform_buffers_test.cpp
    LIBS whittle_hoist whittle_vulkan RUNS_PROGRAM)
target_compile_definitions(hoist_test PRIVATE WHITTLE_CC="${CMAKE_C_COMPILER}" WHITTLE_CXX="${CMAKE_CXX_COMPILER}")
