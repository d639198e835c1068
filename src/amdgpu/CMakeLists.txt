# It runs LLVM's programs, so building it needs no LLVM.
whittle_layer(amdgpu
    SOURCES
        address.cpp
        arithmetic.cpp
        code.cpp
        elementary.cpp
        image_call.cpp
        llvm.cpp
        lower_control.cpp
        lower_images.cpp
        lower_memory.cpp
        lower_stage.cpp
        lower_values.cpp
        lower_variables.cpp
        ranges.cpp
        registers.cpp
        report.cpp
    PRIVATE whittle_exec whittle_passes whittle_system nlohmann_json::nlohmann_json)
