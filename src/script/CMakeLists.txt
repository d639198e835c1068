whittle_layer(script
    SOURCES
        bind.cpp
        cpu.cpp
        device.cpp
        expect.cpp
        interface.cpp
        lexer.cpp
        link.cpp
        parse.cpp
        parse_buffers.cpp
        parse_commands.cpp
        parse_pipeline.cpp
        run.cpp
        script.cpp
        types.cpp
    PUBLIC whittle_driver whittle_exec whittle_png whittle_vulkan
    PRIVATE whittle_raster whittle_reflect)
