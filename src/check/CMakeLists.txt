whittle_layer(check
    SOURCES
        assumptions.cpp
        backend.cpp
        blocks.cpp
        check.cpp
        compare.cpp
        cpu_check.cpp
        device_draws.cpp
        harness.cpp
        inputs.cpp
        literals.cpp
        options.cpp
        plan.cpp
        report.cpp
        repro.cpp
        scout.cpp
        scripted.cpp
        search.cpp
        shrink.cpp
        timing.cpp
        traits.cpp
        trial.cpp
        values.cpp
    PUBLIC whittle_exec whittle_reflect whittle_script whittle_spirv_tools whittle_vulkan
    PRIVATE nlohmann_json::nlohmann_json)
