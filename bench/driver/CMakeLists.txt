# docs/internals/measurements.md describes compare.py, which runs this program.
add_executable(whittle-bench-driver driver_worker.cpp)
target_link_libraries(whittle-bench-driver PRIVATE nlohmann_json::nlohmann_json whittle_bench whittle_statistics)
