/* Optimizes a SPIR-V module in memory. See docs/library.md; <whittle/optimize.hpp> is the same for C++.
 * Later releases stay compatible in source, not in binary form: structs gain members at their end. */
#ifndef WHITTLE_OPTIMIZE_H
#define WHITTLE_OPTIMIZE_H

#include <whittle/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For whittle_optimize_options::level. */
#define WHITTLE_LEVEL_SPEED 0u /* -O */
#define WHITTLE_LEVEL_SIZE 1u  /* -Os */
#define WHITTLE_LEVEL_NONE 2u  /* -O0 */

/* For whittle_optimize_options::flags. Each is the flag of `whittle build` with that name. */
#define WHITTLE_OPTIMIZE_STRIP 1u
#define WHITTLE_OPTIMIZE_FAST_MATH 2u
#define WHITTLE_OPTIMIZE_GATHER 4u
#define WHITTLE_OPTIMIZE_ASSUME_IN_BOUNDS 8u

/* For whittle_optimize_options::tune_for. Each is the value of --tune-for with that name. */
#define WHITTLE_TUNE_FOR_ANY 0u
#define WHITTLE_TUNE_FOR_NVIDIA 1u
#define WHITTLE_TUNE_FOR_AMD 2u
#define WHITTLE_TUNE_FOR_LITERAL 3u

/* A specialization constant to bake in. The value is read by the constant's type: "true", "-3", "1.5".
 * Hexadecimal spells the bits, of a float too. */
typedef struct whittle_specialization {
    uint32_t id;
    const char* value;
} whittle_specialization;

/* Bytes of a uniform block, or of the push constants, that become constants in the code. The block keeps its
 * layout, and the shader no longer reads them from it. They must not cover only a part of a scalar. */
typedef struct whittle_fixed_uniform {
    int is_push_constant; /* then `set` and `binding` mean nothing */
    uint32_t set;
    uint32_t binding;
    uint32_t offset;
    const void* bytes;
    size_t size;
} whittle_fixed_uniform;

/* When to stop improving a module. It is looked at between passes, and the result is still valid and right.
 * With all members 0 there is no limit, and the output depends on the input and the options alone. */
typedef struct whittle_budget {
    uint64_t microseconds; /* from the start of the call */
    /* Called often, on the thread that optimizes. Anything but 0 stops the work. */
    int (*is_cancelled)(void* context);
    void* context;
} whittle_budget;

/* With all members 0, it asks for -O. */
typedef struct whittle_optimize_options {
    uint32_t level;
    uint32_t flags;
    const whittle_specialization* specializations;
    size_t specialization_count;
    /* Names that `whittle passes` prints, of passes to leave out. An unknown name is an error. */
    const char* const* skip_passes;
    size_t skip_pass_count;
    uint32_t tune_for;
    /* Names of passes to apply wherever they can be, also where the cost model expects no gain. */
    const char* const* force_passes;
    size_t force_pass_count;
    const whittle_fixed_uniform* fixed_uniforms;
    size_t fixed_uniform_count;
    whittle_budget budget;
} whittle_optimize_options;

typedef enum whittle_outcome {
    WHITTLE_OUTCOME_OPTIMIZED = 0,
    WHITTLE_OUTCOME_COPIED = 1, /* the module uses something unsupported, and its code is unchanged */
    WHITTLE_OUTCOME_FAILED = 2  /* the module or an option is wrong, or memory ran out; there are no words */
} whittle_outcome;

/* Only the library makes one. */
typedef struct whittle_optimized {
    whittle_outcome outcome;
    const uint32_t* words;
    size_t word_count;
    const char* messages; /* a line for each; empty if there is none */
    int is_cut_short;     /* the budget ran out, so more time may give a better module */
} whittle_optimized;

/* Never returns NULL, and keeps no pointer. `options` may be NULL. It does not validate, but is safe on any
 * words. Any threads may call it at once. */
const whittle_optimized* whittle_optimize(const uint32_t* words, size_t word_count,
                                          const whittle_optimize_options* options);
/* NULL is allowed. */
void whittle_optimized_destroy(const whittle_optimized* optimized);

#ifdef __cplusplus
}
#endif

#endif
