# The rules, in the order in which they are tried, become string literals.
set(rule_text "")
foreach(name arithmetic bits logic floats fast_math)
    file(READ rules/${name}.rules text)
    string(APPEND rule_text "{\"${name}\", R\"rules(${text})rules\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules/${name}.rules)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/passes/rules.gen.inc CONTENT "@rule_text@" @ONLY)

whittle_layer(passes
    SOURCES
        forward_memory.cpp
        hoist_invariants.cpp
        inline_calls.cpp
        localize_privates.cpp
        make_selects.cpp
        narrow_accesses.cpp
        nest_early_exits.cpp
        optimize.cpp
        peephole.cpp
        peephole_aggregates.cpp
        peephole_memory.cpp
        peephole_vectors.cpp
        pipeline.cpp
        promote_variables.cpp
        read_in_place.cpp
        remove_dead_lanes.cpp
        rewrite.cpp
        rule_matcher.cpp
        rule_parser.cpp
        split_variables.cpp
        unroll_loops.cpp
    PUBLIC whittle_analysis)
add_library(whittle::optimize ALIAS whittle_passes)
