whittle_test(random SOURCES random_test.cpp LIBS whittle_random)
# Lavapipe spends its time in LLVM's optimizer and on threads, neither of which these small shaders need.
set_tests_properties(random PROPERTIES ENVIRONMENT
    "GALLIVM_PERF=nopt;LP_NUM_THREADS=0;MESA_SHADER_CACHE_DISABLE=true")

set(corpus_test Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/corpus_test.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME corpus_tools COMMAND ${corpus_test} Tools)
add_test(NAME piglit COMMAND ${corpus_test} Piglit)
set_tests_properties(piglit PROPERTIES SKIP_REGULAR_EXPRESSION "skipped 'piglit")
