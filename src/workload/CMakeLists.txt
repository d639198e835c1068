# Resources, dispatches and draws as plain data. Of Vulkan it takes only the numbers of the formats.
whittle_layer(workload SOURCES formats.cpp replays.cpp PUBLIC whittle_coverage whittle_reflect)
target_include_directories(whittle_workload SYSTEM PRIVATE ${WHITTLE_VULKAN_DIR})
