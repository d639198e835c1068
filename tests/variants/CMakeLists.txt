whittle_test(variants SOURCES command_test.cpp fixed_uniforms_test.cpp prepared_test.cpp shader.cpp
    LIBS whittle_capi whittle_driver whittle_execute RUNS_PROGRAM)
