/* Optimizes the stages of one graphics pipeline together. See docs/link.md; <whittle/link.hpp> is the same
 * for C++. Later releases stay compatible in source, not in binary form: structs gain members at their end.
 */
#ifndef WHITTLE_LINK_H
#define WHITTLE_LINK_H

#include <whittle/optimize.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For whittle_link_options::flags. Each is the flag of `whittle link` with that name. */
#define WHITTLE_LINK_NO_BLENDING 1u
#define WHITTLE_LINK_SHARED_UNIFORMS 2u

/* A module with one entry point, which tells its stage. */
typedef struct whittle_stage {
    const uint32_t* words;
    size_t word_count;
    const char* name; /* for messages; may be NULL */
} whittle_stage;

/* With all members 0, it asks for -O and knows nothing of the pipeline's state. */
typedef struct whittle_link_options {
    whittle_optimize_options optimize;
    uint32_t flags;
    /* Unless NULL: the channels that are written, by colour location, as VkColorComponentFlags. A location
     * with 0, or past the end, has no attachment. */
    const uint32_t* color_masks;
    size_t color_mask_count;
    /* Locations that have no vertex attribute. They read as (0, 0, 0, 1). */
    const uint32_t* absent_attributes;
    size_t absent_attribute_count;
} whittle_link_options;

/* Only the library makes one. */
typedef struct whittle_linked {
    whittle_outcome outcome;     /* WHITTLE_OUTCOME_COPIED: the stages were optimized apart */
    const whittle_stage* stages; /* in the order that was given, with no names; none after a failure */
    size_t stage_count;
    const char* messages; /* a line for each; empty if there is none */
} whittle_linked;

/* Never returns NULL, and keeps no pointer. The stages may come in any order, and `options` may be NULL. It
 * does not validate, but is safe on any words. Any threads may call it at once. */
const whittle_linked* whittle_link(const whittle_stage* stages, size_t stage_count,
                                   const whittle_link_options* options);
/* NULL is allowed. */
void whittle_linked_destroy(const whittle_linked* linked);

#ifdef __cplusplus
}
#endif

#endif
