# Cuts the time that a sanitized build takes to compile and to test by half, so that CI can afford it. It is
# for clang, and is included after all targets are made.

# Only the code in which the tests spend their time is optimized.
set(hot support threads spirv spirv_tools interface reflect ir analysis hoist passes link glsl exec raster vulkan check astc vic
        kernel_common random astc_testing vic_testing)
list(TRANSFORM hot PREPEND whittle_)

# Most of these test every access to memory, where ASan is watching already. The counters that are left still
# guide a fuzzer.
set(options -fPIC -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr
            -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)

set(headers algorithm array chrono cmath filesystem functional map memory optional set span string unordered_map vector
            absl/container/inlined_vector.h)
list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
set(test_headers <gtest/gtest.h>)
set(hot_level -O1)
set(cold_level -O0)
set(test_level -O0)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(kind hot cold test)
    add_library(whittle_${kind}_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_compile_options(whittle_${kind}_headers PRIVATE ${options} ${${kind}_level})
    target_precompile_headers(whittle_${kind}_headers PRIVATE ${headers} ${${kind}_headers})
endforeach()
find_package(GTest REQUIRED)
target_link_libraries(whittle_test_headers PRIVATE GTest::gtest)

function(whittle_hasten folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(sources ${target} SOURCES)
        if(NOT sources MATCHES "\\.cpp(;|$)" OR target MATCHES "_headers$")
            continue()
        elseif(target IN_LIST hot)
            set(kind hot)
        elseif(target MATCHES "_test$")
            set(kind test)
        else()
            set(kind cold)
        endif()
        target_compile_options(${target} PRIVATE ${options} ${${kind}_level})
        get_target_property(type ${target} TYPE)
        if(type STREQUAL "SHARED_LIBRARY")
            # It has another visibility than the headers, and is built only if a test links it.
            set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
            continue()
        endif()
        target_precompile_headers(${target} REUSE_FROM whittle_${kind}_headers)
        list(FILTER sources INCLUDE REGEX "\\.c$")
        list(TRANSFORM sources PREPEND ${folder}/)
        set_source_files_properties(${sources} "" TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
        if(target MATCHES "^whittle-bench-" AND NOT target MATCHES "(worker|peer)$")
            set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
        endif()
    endforeach()
    get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(inner IN LISTS folders)
        whittle_hasten(${inner})
    endforeach()
endfunction()
whittle_hasten(${PROJECT_SOURCE_DIR})
