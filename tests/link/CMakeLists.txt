whittle_test(link SOURCES command_test.cpp link_test.cpp random_pipeline.cpp
    LIBS whittle_capi whittle_check whittle_glsl whittle_link RUNS_PROGRAM)
set_tests_properties(link PROPERTIES ENVIRONMENT "GALLIVM_PERF=nopt;MESA_SHADER_CACHE_DISABLE=true")
