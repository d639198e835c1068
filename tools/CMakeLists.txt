# Programs for developers. docs/internals/testing.md describes them.
add_executable(whittle-corpus-compiler corpus_compiler.cpp)
target_link_libraries(whittle-corpus-compiler PRIVATE
    glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
if(WHITTLE_SANITIZE MATCHES "undefined")
    # As in src/glsl.
    target_compile_options(whittle-corpus-compiler PRIVATE -fno-sanitize=vptr)
endif()

add_executable(whittle-mine-rules mine_rules.cpp)
target_link_libraries(whittle-mine-rules PRIVATE whittle_search)

add_library(whittle_random STATIC
    random/checked_trial.cpp
    random/edges.cpp
    random/expressions.cpp
    random/features.cpp
    random/idioms.cpp
    random/mixed.cpp
    random/patterns.cpp
    random/relaxed.cpp
    random/shader.cpp
    random/statements.cpp
    random/trial.cpp
    random/types.cpp)
target_include_directories(whittle_random PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(whittle_random PUBLIC whittle_glsl whittle_mutate whittle_passes whittle_reflect)

add_executable(whittle-random-worker random/worker.cpp)
target_link_libraries(whittle-random-worker PRIVATE whittle_random)

# Only the fuzz and checked presets link these, with libFuzzer. Other builds compile them, so that they stay right.
set(fuzzers spirv subroutines amber textures vic)
set(fuzzed whittle_capi whittle_glsl whittle_script whittle_media whittle_media)
add_library(whittle_fuzz OBJECT fuzz/entry.cpp)
target_link_libraries(whittle_fuzz PUBLIC whittle_support)
foreach(name layer IN ZIP_LISTS fuzzers fuzzed)
    if(WHITTLE_SANITIZE MATCHES "fuzzer")
        add_executable(whittle-fuzz-${name} fuzz/${name}.cpp)
        target_link_options(whittle-fuzz-${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(whittle-fuzz-${name} OBJECT fuzz/${name}.cpp)
    endif()
    target_link_libraries(whittle-fuzz-${name} PRIVATE whittle_fuzz whittle_reflect ${layer})
endforeach()
