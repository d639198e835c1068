# Programs for developers. docs/testing.md describes them.
add_executable(whittle-corpus-compiler corpus_compiler.cpp)
target_link_libraries(whittle-corpus-compiler PRIVATE
    glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)

add_library(whittle_random STATIC
    random/expressions.cpp
    random/idioms.cpp
    random/patterns.cpp
    random/shader.cpp
    random/statements.cpp
    random/trial.cpp
    random/types.cpp)
target_include_directories(whittle_random PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(whittle_random PUBLIC whittle_exec whittle_glsl whittle_passes whittle_reflect whittle_vulkan)

add_executable(whittle-random-worker random/worker.cpp)
target_link_libraries(whittle-random-worker PRIVATE whittle_random)
