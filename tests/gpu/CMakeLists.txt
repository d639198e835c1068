# The folder that bench/gpu prepares is for Linux, and cannot carry a sanitizer's run time.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT WHITTLE_SANITIZE)
    add_test(NAME gpu_bench
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/gpu_bench_test.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    set_tests_properties(gpu_bench PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "skipped 'no Vulkan"
        ENVIRONMENT "GALLIVM_PERF=nopt;MESA_SHADER_CACHE_DISABLE=true")
endif()
