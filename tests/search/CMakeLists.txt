whittle_test(search SOURCES search_test.cpp LIBS whittle_search RUNS_PROGRAM)
target_compile_definitions(search_test PRIVATE WHITTLE_MINER="$<TARGET_FILE:whittle-mine-rules>")
add_dependencies(search_test whittle-mine-rules)
