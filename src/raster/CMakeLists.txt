whittle_layer(raster SOURCES draw.cpp fragments.cpp shapes.cpp targets.cpp vertices.cpp PUBLIC whittle_exec PRIVATE whittle_coverage)
