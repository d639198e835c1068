set(driver_test Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/driver_test.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME bench_driver COMMAND ${driver_test} Comparison MockDriver)
# A sanitized build has no benchmark programs.
if(NOT WHITTLE_SANITIZE)
    add_test(NAME bench_real_driver COMMAND ${driver_test} -v RealDriver)
    set_tests_properties(bench_real_driver PROPERTIES SKIP_REGULAR_EXPRESSION "skipped .no driver")
endif()
