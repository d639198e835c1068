# What a program links to choose subroutines. It needs neither glslang nor Vulkan.
whittle_layer(host SOURCES subroutines.cpp PRIVATE whittle_reflect)
add_library(whittle::subroutines ALIAS whittle_host)

# The same, to draw with an emulated coverage mask.
whittle_layer(coverage_host SOURCES coverage.cpp PRIVATE whittle_coverage)
add_library(whittle::coverage ALIAS whittle_coverage_host)
