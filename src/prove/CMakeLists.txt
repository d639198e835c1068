find_path(WHITTLE_CADICAL_DIR cadical.hpp REQUIRED)
find_library(WHITTLE_CADICAL cadical REQUIRED)

whittle_layer(prove
    SOURCES
        behaviour.cpp
        encoding.cpp
        evaluate.cpp
        induction.cpp
        interpret_flow.cpp
        interpret_memory.cpp
        interpret_values.cpp
        lemmas.cpp
        memory.cpp
        narrow.cpp
        operations.cpp
        prove.cpp
        refine.cpp
        search.cpp
        solver.cpp
        sums.cpp
        terms.cpp
        witness.cpp
    PUBLIC whittle_check
    PRIVATE ${WHITTLE_CADICAL} nlohmann_json::nlohmann_json)
target_include_directories(whittle_prove SYSTEM PRIVATE ${WHITTLE_CADICAL_DIR})
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT MSVC)
    # Enumeration spends its time in loops that only -O3 turns into vector instructions.
    set_source_files_properties(evaluate.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
