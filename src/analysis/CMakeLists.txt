whittle_layer(analysis
    SOURCES
        calls.cpp
        loops.cpp
        memory.cpp
        uses.cpp
        variables.cpp
    PUBLIC whittle_ir)
