# docs/internals/testing.md describes these programs.
set(WHITTLE_PEER "" CACHE PATH "A prefix with another SPIRV-Tools to compare with; empty for the one whittle links")

add_library(whittle_bench STATIC worker.cpp)
target_link_libraries(whittle_bench PUBLIC whittle_spirv whittle_system)

add_executable(whittle-bench-worker whittle_worker.cpp)
target_link_libraries(whittle-bench-worker PRIVATE whittle_bench whittle_passes whittle_reflect whittle_spirv_tools)

add_subdirectory(driver)

add_executable(whittle-bench-link link_benchmark.cpp)
target_link_libraries(whittle-bench-link PRIVATE whittle_link whittle_system)

add_executable(whittle-bench-variants variants_benchmark.cpp)
target_link_libraries(whittle-bench-variants PRIVATE whittle_passes whittle_statistics whittle_system)

add_executable(whittle-bench-peer peer_worker.cpp)
target_link_libraries(whittle-bench-peer PRIVATE whittle_bench)
if(WHITTLE_PEER)
    foreach(name SPIRV-Tools-opt SPIRV-Tools)
        find_library(peer_${name} ${name} PATHS ${WHITTLE_PEER}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
        target_link_libraries(whittle-bench-peer PRIVATE ${peer_${name}})
    endforeach()
    target_include_directories(whittle-bench-peer SYSTEM BEFORE PRIVATE ${WHITTLE_PEER}/include)
else()
    target_link_libraries(whittle-bench-peer PRIVATE SPIRV-Tools-opt)
endif()

find_package(benchmark REQUIRED)
add_executable(whittle-bench-threads threads_benchmark.cpp)
target_link_libraries(whittle-bench-threads PRIVATE whittle_bench whittle_passes benchmark::benchmark)

add_executable(whittle-bench-executor executor_benchmark.cpp)
target_link_libraries(whittle-bench-executor PRIVATE whittle_check whittle_system)

add_executable(whittle-bench-check check_benchmark.cpp)
target_link_libraries(whittle-bench-check PRIVATE whittle_mutate whittle_passes whittle_system)

# bench/gpu/measure.py runs this one.
add_executable(whittle-bench-gpu gpu/worker.cpp)
target_link_libraries(whittle-bench-gpu PRIVATE whittle_check whittle_system nlohmann_json::nlohmann_json)

whittle_allow_short_initializers()

# docs/internals/astc.md describes these.
add_executable(whittle-bench-astc astc_benchmark.cpp astc_peers.cpp)
target_link_libraries(whittle-bench-astc PRIVATE whittle_astc_testing)
find_library(WHITTLE_ASTCENC_LIBRARY astcenc REQUIRED)
add_executable(whittle-bench-astc-cpu astc_cpu_benchmark.cpp)
target_link_libraries(whittle-bench-astc-cpu PRIVATE whittle_kernel_run ${WHITTLE_ASTCENC_LIBRARY})

add_executable(whittle-bench-cost cost_benchmark.cpp)
target_link_libraries(whittle-bench-cost PRIVATE whittle_cost whittle_passes whittle_system)

# docs/coverage-mask.md describes this one.
add_executable(whittle-bench-coverage coverage_benchmark.cpp)
target_link_libraries(whittle-bench-coverage PRIVATE whittle_script whittle_system)

# docs/vic.md describes these.
whittle_shader(vic_copy_shader vic_copy vic_copy.comp)
add_executable(whittle-bench-vic vic_benchmark.cpp ${vic_copy_shader})
target_include_directories(whittle-bench-vic PRIVATE ${WHITTLE_SHADER_DIR})
target_link_libraries(whittle-bench-vic PRIVATE whittle_vic_testing)
add_executable(whittle-bench-vic-cost vic_cost_benchmark.cpp)
target_link_libraries(whittle-bench-vic-cost PRIVATE whittle_vic_testing whittle_cost)
find_library(WHITTLE_YUV_LIBRARY yuv REQUIRED)
add_executable(whittle-bench-vic-cpu vic_cpu_benchmark.cpp)
target_link_libraries(whittle-bench-vic-cpu PRIVATE whittle_vic_testing ${WHITTLE_YUV_LIBRARY})
