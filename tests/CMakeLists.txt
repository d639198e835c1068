find_package(GTest REQUIRED)

# What several test programs need: scratch folders, and running the whittle program.
add_library(whittle_testing STATIC common/scratch.cpp)
target_include_directories(whittle_testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(whittle_testing
    PUBLIC WHITTLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    PRIVATE WHITTLE_PROGRAM="$<TARGET_FILE:whittle>")
target_link_libraries(whittle_testing PUBLIC GTest::gtest whittle_system)

# whittle_test(NAME SOURCES ... LIBS ... [RUNS_PROGRAM]) makes the program NAME_test, which ctest runs as one test,
# so that glslang and a Vulkan device start once. RUNS_PROGRAM is for tests that call Scratch::whittle.
function(whittle_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "RUNS_PROGRAM" "" "SOURCES;LIBS")
    add_executable(${name}_test ${arg_SOURCES})
    target_link_libraries(${name}_test PRIVATE ${arg_LIBS} whittle_testing GTest::gtest_main)
    if(NOT MSVC)
        # The time goes into compiling assertions, not into running them.
        target_compile_options(${name}_test PRIVATE -O0)
    endif()
    if(arg_RUNS_PROGRAM)
        add_dependencies(${name}_test whittle)
    endif()
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

add_subdirectory(support)
add_subdirectory(spirv)
add_subdirectory(ir)
add_subdirectory(passes)
if(WHITTLE_PROOFS)
    add_subdirectory(proofs)
endif()
add_subdirectory(exec)
add_subdirectory(glsl)
add_subdirectory(subroutines)
add_subdirectory(driver)
add_subdirectory(cli)
add_subdirectory(script)
add_subdirectory(check)
add_subdirectory(cost)
add_subdirectory(mutate)
add_subdirectory(portable)
add_subdirectory(job)
add_subdirectory(filters)
add_subdirectory(coverage)
add_subdirectory(random)
add_subdirectory(astc)
