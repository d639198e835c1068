# Finds the libraries. glslang, SPIRV-Tools and SPIRV-Headers must come from one place.
set(WHITTLE_KHRONOS "auto" CACHE STRING
    "Where glslang, SPIRV-Tools and SPIRV-Headers are: a prefix, 'system', or 'auto' for the set-up's copy if any")

set(khronos_prefix "")
if(WHITTLE_KHRONOS STREQUAL "auto")
    if(DEFINED ENV{XDG_CACHE_HOME})
        set(cache_home "$ENV{XDG_CACHE_HOME}")
    else()
        set(cache_home "$ENV{HOME}/.cache")
    endif()
    if(EXISTS "${cache_home}/whittle/khronos/include/spirv/unified1/spirv.core.grammar.json")
        set(khronos_prefix "${cache_home}/whittle/khronos")
    endif()
elseif(NOT WHITTLE_KHRONOS STREQUAL "system")
    set(khronos_prefix "${WHITTLE_KHRONOS}")
endif()
list(PREPEND CMAKE_PREFIX_PATH ${khronos_prefix})

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_path(WHITTLE_GRAMMAR_DIR spirv.core.grammar.json PATH_SUFFIXES spirv/unified1 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Of these two, only headers are used.
find_path(WHITTLE_ABSEIL_DIR absl/container/inlined_vector.h REQUIRED)
find_path(WHITTLE_FP16_DIR fp16/fp16.h REQUIRED)
if(NOT WHITTLE_PROGRAM)
    return()
endif()

find_package(fmt REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)
if(NOT TARGET SPIRV-Tools)
    add_library(SPIRV-Tools ALIAS SPIRV-Tools-static)
endif()
find_package(SPIRV-Tools-opt CONFIG QUIET) # glslang links to it, but version 12 does not look for it
find_package(SPIRV-Tools-link CONFIG QUIET)
find_package(glslang CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
find_path(WHITTLE_UTFCPP_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED) # only headers
add_library(whittle_utfcpp INTERFACE IMPORTED)
target_include_directories(whittle_utfcpp INTERFACE ${WHITTLE_UTFCPP_DIR})

# Debian's libuv has no package for CMake.
find_path(WHITTLE_LIBUV_DIR uv.h REQUIRED)
find_library(WHITTLE_LIBUV uv REQUIRED)
add_library(whittle_libuv UNKNOWN IMPORTED)
set_target_properties(whittle_libuv PROPERTIES
    IMPORTED_LOCATION ${WHITTLE_LIBUV} INTERFACE_INCLUDE_DIRECTORIES ${WHITTLE_LIBUV_DIR})
