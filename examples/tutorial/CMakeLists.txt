# The project of docs/tutorial.md. It stands alone: copy this folder to start your own.
cmake_minimum_required(VERSION 3.21)
project(tutorial LANGUAGES CXX)

set(WHITTLE_GIT "" CACHE STRING "A git URL to fetch whittle from, in place of an installed one")
if(WHITTLE_GIT)
    include(FetchContent)
    FetchContent_Declare(whittle GIT_REPOSITORY ${WHITTLE_GIT} GIT_TAG main)
    FetchContent_MakeAvailable(whittle)
elseif(NOT TARGET whittle::whittle)
    find_package(whittle REQUIRED)
endif()

enable_testing()
add_executable(swap main.cpp)
target_link_libraries(swap PRIVATE whittle::execute)
whittle_add_shader(swap SOURCE swap.comp NAME swap_aligned DEFINES ALIGNED HOIST CHECK)
whittle_add_shader(swap SOURCE swap.comp NAME swap_general CHECK)
add_test(NAME swap COMMAND swap)
