# The full coverage mask for drivers that lack it: edits of a module's words, and the draws that go with them.
whittle_layer(coverage
    SOURCES coordinate.cpp effects.cpp emulate.cpp inputs.cpp plan.cpp refuse.cpp replayable.cpp
    PUBLIC whittle_spirv)
