find_path(WHITTLE_PIGLIT_DIR tests/spec/arb_shader_subroutine
    PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/piglit /usr/lib/piglit /usr/lib64/piglit)
whittle_test(subroutines SOURCES build_test.cpp opengl_test.cpp piglit_test.cpp program_test.cpp run_test.cpp
    LIBS whittle_driver whittle_capi whittle_vulkan RUNS_PROGRAM)
target_compile_definitions(subroutines_test PRIVATE WHITTLE_PIGLIT_DIR="${WHITTLE_PIGLIT_DIR}"
    WHITTLE_OPENGL_CASES="${CMAKE_CURRENT_SOURCE_DIR}/opengl" WHITTLE_COMPILER="${CMAKE_CXX_COMPILER}")
