whittle_layer(analysis
    SOURCES
        assumed.cpp
        calls.cpp
        loops.cpp
        memory.cpp
        uniformity.cpp
        uses.cpp
        variables.cpp
        work.cpp
    PUBLIC whittle_ir)
