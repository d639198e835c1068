whittle_test(cli
    SOURCES bad_input_test.cpp build_test.cpp damage_test.cpp passes_test.cpp saved_files_test.cpp stand_in_test.cpp tools_test.cpp
    RUNS_PROGRAM)
target_compile_definitions(cli_test PRIVATE WHITTLE_C_COMPILER="${CMAKE_C_COMPILER}")

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_library(crashing_layer MODULE crashing_layer.c)
    target_include_directories(crashing_layer SYSTEM PRIVATE ${WHITTLE_VULKAN_DIR})
    add_library(crashing_validator MODULE crashing_validator.c)
    whittle_test(crash SOURCES crash_test.cpp RUNS_PROGRAM)
    add_dependencies(crash_test crashing_layer crashing_validator)
    target_compile_definitions(crash_test PRIVATE
        WHITTLE_LAYER="$<TARGET_FILE:crashing_layer>" WHITTLE_VALIDATOR="$<TARGET_FILE:crashing_validator>")
endif()
