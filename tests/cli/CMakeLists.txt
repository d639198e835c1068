whittle_test(cli
    SOURCES bad_input_test.cpp build_test.cpp damage_test.cpp passes_test.cpp saved_files_test.cpp stand_in_test.cpp tools_test.cpp
    RUNS_PROGRAM)
target_compile_definitions(cli_test PRIVATE WHITTLE_C_COMPILER="${CMAKE_C_COMPILER}")
