# From files to files: loads any kind of input, builds it, and writes the outputs.
find_package(spirv_cross_core REQUIRED)
find_package(spirv_cross_glsl REQUIRED)

whittle_layer(driver
    SOURCES batch.cpp build.cpp c_header.cpp depfile.cpp glsl_source.cpp input.cpp host_code.cpp pipeline.cpp plan.cpp
            program.cpp recipe.cpp uniform_header.cpp
    PUBLIC whittle_glsl whittle_passes whittle_reflect
    PRIVATE whittle_coverage whittle_link spirv-cross-glsl)
