whittle_layer(exec
    SOURCES
        access.cpp
        arithmetic.cpp
        buffer_races.cpp
        compile_control.cpp
        compile_formulas.cpp
        compile_globals.cpp
        compile_groups.cpp
        compile_images.cpp
        compile_matrices.cpp
        compile_memory.cpp
        compile_probes.cpp
        compile_rounding.cpp
        compile_stages.cpp
        compile_tensors.cpp
        compile_values.cpp
        machine.cpp
        program.cpp
        reach.cpp
        sampling.cpp
        shapes.cpp
    PUBLIC whittle_ir
    PRIVATE whittle_analysis whittle_hoist whittle_system)
if(NOT MSVC)
    # Their loops over lanes are meant to become vector instructions.
    set_source_files_properties(access.cpp arithmetic.cpp compile_control.cpp compile_memory.cpp compile_probes.cpp machine.cpp PROPERTIES
        COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-math-errno;-fno-trapping-math"
        SKIP_PRECOMPILE_HEADERS ON)
endif()

# <whittle/execute.hpp>
whittle_layer(execute_api SOURCES execute.cpp PRIVATE whittle_exec whittle_spirv_tools)
whittle_library(execute whittle_execute execute_api exec spirv_tools threads)
target_link_libraries(whittle_execute PUBLIC whittle_optimize PRIVATE $<BUILD_INTERFACE:SPIRV-Tools> Threads::Threads)
add_library(whittle::execute ALIAS whittle_execute)
