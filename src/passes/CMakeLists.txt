# The rules, in the order in which they are tried, become string literals.
set(rule_text "")
set(rule_files arithmetic bits logic floats fast_math ranges shared host machine mined)
set(rule_sets Always Always Always Always FastMath Ranges Shared Host Machine Machine)
foreach(name set IN ZIP_LISTS rule_files rule_sets)
    file(READ rules/${name}.rules text)
    string(APPEND rule_text "{RuleSet::${set}, R\"rules(${text})rules\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules/${name}.rules)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/passes/rules.gen.inc CONTENT "@rule_text@" @ONLY)

whittle_layer(passes
    SOURCES
        bits/apply_word_rules.cpp
        bits/drop_unused_bits.cpp
        bits/expand_bit_fields.cpp
        bits/make_tables.cpp
        bits/pick_weights.cpp
        bits/regroup_sums.cpp
        bits/see_through_branches.cpp
        bits/share_reciprocals.cpp
        bits/share_terms.cpp
        bits/synthesis/assemble.cpp
        bits/synthesis/function_graph.cpp
        bits/synthesis/lane_forms.cpp
        bits/synthesis/meanings.cpp
        bits/synthesis/prospects.cpp
        bits/synthesis/spell_choices.cpp
        bits/synthesis/spell_lanes.cpp
        bits/synthesis/spell_maps.cpp
        bits/synthesis/spell_sums.cpp
        bits/synthesis/word_graph.cpp
        bits/synthesize_bits.cpp
        bits/table_forms.cpp
        bits/word_rewriter.cpp
        cleanup/assumptions.cpp
        cleanup/avoid_driver_faults.cpp
        cleanup/peephole.cpp
        cleanup/peephole_aggregates.cpp
        cleanup/peephole_memory.cpp
        cleanup/peephole_vectors.cpp
        cleanup/remove_dead_lanes.cpp
        cleanup/reorder_matrices.cpp
        cleanup/split_vectors.cpp
        control/batch_loads.cpp
        control/count_products.cpp
        control/find_winners.cpp
        control/hoist_invariants.cpp
        control/inline_calls.cpp
        control/inline_functions.cpp
        control/make_branches.cpp
        control/make_selects.cpp
        control/nest_early_exits.cpp
        control/nest_switches.cpp
        control/sink_values.cpp
        control/split_cases.cpp
        control/unroll_loops.cpp
        control/unswitch_loops.cpp
        culprit.cpp
        gains.cpp
        interface/fix_uniforms.cpp
        interface/hoist_to_host.cpp
        interface/make_gathers.cpp
        interface/make_guard.cpp
        interface/relate_masks.cpp
        interface/uniform_buffers.cpp
        legalize/choose_resources.cpp
        legalize/clamp_indices.cpp
        legalize/counters.cpp
        legalize/flatten_descriptors.cpp
        legalize/legalize_hlsl.cpp
        legalize/mend_operands.cpp
        legalize/place_interlock.cpp
        memory/bounded_accesses.cpp
        memory/forward_memory.cpp
        memory/localize_privates.cpp
        memory/merge_byte_loads.cpp
        memory/narrow_accesses.cpp
        memory/promote_variables.cpp
        memory/read_in_place.cpp
        memory/retype.cpp
        memory/select_elements.cpp
        memory/separate_arrays.cpp
        memory/split_variables.cpp
        memory/stage_tables.cpp
        memory/unstage_shared.cpp
        memory/vectorize_accesses.cpp
        memory/widen_buffers.cpp
        optimize.cpp
        pipeline.cpp
        rewrite.cpp
        rules/rule_glsl.cpp
        rules/rule_matcher.cpp
        rules/rule_parser.cpp
        runner.cpp
        stages.cpp
        suggest.cpp
        trace.cpp
        variants/calls_with_constants.cpp
        variants/prepared_module.cpp
        variants/pruner.cpp
        variants/pruner_index.cpp
        variants/spec_constants.cpp
    PUBLIC whittle_analysis whittle_hoist)
