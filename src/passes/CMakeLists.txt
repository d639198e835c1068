# The rules, in the order in which they are tried, become string literals.
set(rule_text "")
set(rule_files arithmetic bits logic floats fast_math ranges shared host machine)
set(rule_sets Always Always Always Always FastMath Ranges Shared Host Machine)
foreach(name set IN ZIP_LISTS rule_files rule_sets)
    file(READ rules/${name}.rules text)
    string(APPEND rule_text "{RuleSet::${set}, R\"rules(${text})rules\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules/${name}.rules)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/passes/rules.gen.inc CONTENT "@rule_text@" @ONLY)

whittle_layer(passes
    SOURCES
        apply_word_rules.cpp
        assumptions.cpp
        avoid_driver_faults.cpp
        bounded_accesses.cpp
        count_products.cpp
        drop_unused_bits.cpp
        find_winners.cpp
        forward_memory.cpp
        gather_bits.cpp
        hoist_invariants.cpp
        hoist_to_host.cpp
        inline_calls.cpp
        job_test.cpp
        localize_privates.cpp
        lower_cost.cpp
        make_branches.cpp
        make_gathers.cpp
        make_selects.cpp
        make_tables.cpp
        merge_byte_loads.cpp
        narrow_accesses.cpp
        nest_early_exits.cpp
        optimize.cpp
        pack_lanes.cpp
        peephole.cpp
        peephole_aggregates.cpp
        peephole_memory.cpp
        peephole_vectors.cpp
        pick_weights.cpp
        pipeline.cpp
        promote_variables.cpp
        read_in_place.cpp
        regroup_sums.cpp
        relate_masks.cpp
        remove_dead_lanes.cpp
        rewrite.cpp
        rule_matcher.cpp
        rule_parser.cpp
        select_elements.cpp
        share_terms.cpp
        sink_values.cpp
        split_variables.cpp
        split_vectors.cpp
        suggest.cpp
        table_forms.cpp
        uniform_buffers.cpp
        unroll_loops.cpp
        unstage_shared.cpp
        unswitch_loops.cpp
        widen_buffers.cpp
        word_rewriter.cpp
    PUBLIC whittle_analysis whittle_job)
