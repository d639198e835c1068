whittle_layer(search
    SOURCES cuts.cpp enumerate.cpp expression.cpp pass.cpp proof.cpp
    PUBLIC whittle_passes whittle_prove)
