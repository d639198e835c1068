whittle_layer(link
    SOURCES accesses.cpp apply.cpp interface.cpp link.cpp match.cpp motion.cpp pack.cpp state.cpp
        uniforms.cpp values.cpp
    PUBLIC whittle_passes)
