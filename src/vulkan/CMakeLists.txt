whittle_layer(vulkan
    SOURCES
        canvas.cpp
        descriptors.cpp
        device.cpp
        features.cpp
        graphics.cpp
        own_blocks.cpp
        resources.cpp
        session.cpp
        loader.c
    PUBLIC whittle_workload
    PRIVATE whittle_exec whittle_hoist whittle_reflect whittle_spirv_tools ${CMAKE_DL_LIBS})
target_include_directories(whittle_vulkan SYSTEM PRIVATE ${WHITTLE_VOLK_DIR} ${WHITTLE_VULKAN_DIR})

# A driver's own figures for one shader. It compiles the stage that goes with it.
whittle_layer(statistics SOURCES statistics.cpp PUBLIC whittle_vulkan PRIVATE whittle_glsl whittle_reflect)
