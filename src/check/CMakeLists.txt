whittle_layer(check
    SOURCES
        assumptions.cpp
        backend.cpp
        blocks.cpp
        check.cpp
        compare.cpp
        inputs.cpp
        options.cpp
        plan.cpp
        report.cpp
        traits.cpp
        values.cpp
    PUBLIC whittle_reflect whittle_vulkan
    PRIVATE nlohmann_json::nlohmann_json whittle_spirv_tools)
