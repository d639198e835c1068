# The full coverage mask for drivers that lack it: edits of a module's words, and the draws that go with them.
whittle_layer(coverage
    SOURCES effects.cpp emulate.cpp inputs.cpp patch.cpp plan.cpp refusals.cpp
    PUBLIC whittle_spirv
    PRIVATE whittle_reflect)
