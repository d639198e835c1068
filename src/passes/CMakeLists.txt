whittle_layer(passes SOURCES optimize.cpp PUBLIC whittle_spirv)
