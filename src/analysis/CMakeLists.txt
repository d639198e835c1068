whittle_layer(analysis
    SOURCES
        assumed.cpp
        calls.cpp
        cost_model.cpp
        demanded.cpp
        facts.cpp
        lanes.cpp
        loops.cpp
        memory.cpp
        patterns.cpp
        stored_elements.cpp
        sums.cpp
        tables.cpp
        uniformity.cpp
        uses.cpp
        variables.cpp
    PUBLIC whittle_ir)
