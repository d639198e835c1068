# What a program links to choose subroutines. It needs neither glslang nor Vulkan.
whittle_layer(host SOURCES subroutines.cpp PRIVATE whittle_reflect)
add_library(whittle::subroutines ALIAS whittle_host)
