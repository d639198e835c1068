cmake_minimum_required(VERSION 3.21)
project(whittle VERSION 0.1.0 LANGUAGES C CXX)

option(WHITTLE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WHITTLE_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})
set(WHITTLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# A layer links only to layers before it.
add_subdirectory(src/support)
add_subdirectory(src/spirv)
add_subdirectory(src/ir)
add_subdirectory(src/analysis)
add_subdirectory(src/passes)
add_subdirectory(src/glsl)
add_subdirectory(src/vulkan)
add_subdirectory(src/check)
add_subdirectory(src/driver)
add_subdirectory(src/cli)

if(WHITTLE_TESTS)
    enable_testing()
    add_subdirectory(tools)
    add_subdirectory(bench)
    add_subdirectory(tests)
endif()
