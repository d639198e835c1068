# Every build has these programs, and a cross build compares what its own print with those of this machine.
whittle_allow_short_initializers()
add_executable(whittle-replay replay.cpp)
target_link_libraries(whittle-replay PRIVATE whittle::optimize)
add_executable(whittle-replay-kernels replay_kernels.c)
target_link_libraries(whittle-replay-kernels PRIVATE whittle::astc whittle::vic)
if(NOT CMAKE_CROSSCOMPILING)
    return()
endif()

# The same from the amalgamation, which is by far the quickest way to compile the library.
add_executable(whittle-replay-joined EXCLUDE_FROM_ALL replay.cpp ${PROJECT_BINARY_DIR}/generated/whittle.cpp)
set(options -O0)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Else each inline function has a section, and the assembler's time grows with the square of their number.
    # GCC then warns that an inline variable could have a copy in each source, but there is only one.
    list(APPEND options -fno-weak -w)
endif()
set_source_files_properties(${PROJECT_BINARY_DIR}/generated/whittle.cpp PROPERTIES GENERATED ON COMPILE_OPTIONS "${options}")
add_dependencies(whittle-replay-joined whittle-amalgamation)
target_include_directories(whittle-replay-joined PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(whittle-replay-joined PRIVATE Threads::Threads)

# add_test would run the target Python3::Interpreter under the emulator, and Wine then reports success at once.
cmake_path(GET WHITTLE_HOST_PROGRAM PARENT_PATH native)
set(compare ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/same_bytes.py ${native})
add_test(NAME same_bytes COMMAND ${compare} all ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:whittle-replay>)
add_test(NAME same_kernels COMMAND ${compare} kernels ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:whittle-replay-kernels>)
add_custom_target(whittle-compare-joined
    COMMAND ${compare} some ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:whittle-replay-joined>
    USES_TERMINAL VERBATIM)

foreach(kernel astc vic)
    add_executable(${kernel}_embed ../${kernel}/embed.c)
    target_link_libraries(${kernel}_embed PRIVATE whittle::${kernel})
    add_test(NAME ${kernel}_embed COMMAND ${kernel}_embed)
endforeach()

# The tests of the run-time library that need no GLSL.
find_package(GTest)
if(GTest_FOUND)
    add_executable(run_time_test ../ir/builder_test.cpp ../passes/rules_test.cpp ../passes/synthesis_test.cpp
                                 ../spirv/evaluate_test.cpp)
    target_link_libraries(run_time_test PRIVATE whittle_passes GTest::gtest_main)
    add_test(NAME run_time COMMAND run_time_test --gtest_brief=1)
endif()

add_test(NAME projects
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/projects_test.py ${PROJECT_BINARY_DIR} ${CMAKE_CROSSCOMPILING_EMULATOR})

if(WIN32 AND WHITTLE_PROGRAM)
    add_test(NAME windows COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/windows_test.py ${native} ${PROJECT_BINARY_DIR})
endif()
