/* Prepares an ubershader once, and makes variants of it quickly. See docs/specialization.md;
 * <whittle/specialize.hpp> is the same for C++.
 * Later releases stay compatible in source, not in binary form: structs gain members at their end. */
#ifndef WHITTLE_SPECIALIZE_H
#define WHITTLE_SPECIALIZE_H

#include <whittle/optimize.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For whittle_variant_options::effort. */
#define WHITTLE_EFFORT_FOLD_AND_PRUNE 0u /* folds the constants, and removes what is then dead */
#define WHITTLE_EFFORT_FULL 1u           /* goes on with the level that the module was prepared with */

/* With all members 0, it folds and prunes with no constant given. */
typedef struct whittle_variant_options {
    uint32_t effort;
    /* The four members of a VkSpecializationInfo. `map_entries` points to VkSpecializationMapEntry, or to
     * whittle_map_entry. As in Vulkan, an entry that the module has no constant for is ignored. The constants
     * that have no entry stay specializable. */
    uint32_t map_entry_count;
    const void* map_entries;
    size_t data_size;
    const void* data;
    const whittle_fixed_uniform* fixed_uniforms;
    size_t fixed_uniform_count;
    whittle_budget budget;
} whittle_variant_options;

/* The same members as VkSpecializationMapEntry. A boolean has the four bytes of a VkBool32. */
typedef struct whittle_map_entry {
    uint32_t constant_id;
    uint32_t offset;
    size_t size;
} whittle_map_entry;

/* Only the library makes one. After WHITTLE_OUTCOME_FAILED, each variant fails in the same way. After
 * WHITTLE_OUTCOME_COPIED, variants only have their constants baked in. */
typedef struct whittle_prepared {
    whittle_outcome outcome;
    const char* messages; /* a line for each; empty if there is none */
    int is_cut_short;     /* the budget ran out; variants are then right, but fold less */
} whittle_prepared;

/* Never returns NULL, and keeps no pointer. `options` may be NULL. They hold for every variant, except that
 * the budget is for this call alone. It does not validate, but is safe on any words. */
const whittle_prepared* whittle_prepare(const uint32_t* words, size_t word_count,
                                        const whittle_optimize_options* options);
/* NULL is allowed. The variants outlive it. */
void whittle_prepared_destroy(const whittle_prepared* prepared);

/* Never returns NULL, and keeps no pointer. `options` may be NULL. Any threads may call it at once, also with
 * the same `prepared`. Free the result with whittle_optimized_destroy. */
const whittle_optimized* whittle_specialize(const whittle_prepared* prepared,
                                            const whittle_variant_options* options);

#ifdef __cplusplus
}
#endif

#endif
