whittle_test(script SOURCES raster_test.cpp script_test.cpp LIBS whittle_script whittle_statistics RUNS_PROGRAM)
