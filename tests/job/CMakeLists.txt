whittle_test(job SOURCES header_test.cpp hoist_test.cpp uniform_buffers_test.cpp
    LIBS whittle_job whittle_vulkan RUNS_PROGRAM)
target_compile_definitions(job_test PRIVATE WHITTLE_CC="${CMAKE_C_COMPILER}" WHITTLE_CXX="${CMAKE_CXX_COMPILER}")
