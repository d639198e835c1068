/* The host side of GLSL subroutines: OpenGL's queries and glUniformSubroutinesuiv, for one stage's module.
 * It makes no Vulkan call. An object never changes, so any threads may share it. */
#ifndef WHITTLE_SUBROUTINES_H
#define WHITTLE_SUBROUTINES_H

#include <whittle/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct whittle_subroutines whittle_subroutines;

typedef enum whittle_subroutine_status {
    WHITTLE_SUBROUTINE_OK = 0,
    WHITTLE_SUBROUTINE_INVALID_VALUE = 1,     /* where OpenGL gives GL_INVALID_VALUE */
    WHITTLE_SUBROUTINE_INVALID_OPERATION = 2, /* where OpenGL gives GL_INVALID_OPERATION */
    WHITTLE_SUBROUTINE_INVALID_MODULE = 3,    /* not SPIR-V, or from a later whittle */
    WHITTLE_SUBROUTINE_OUT_OF_MEMORY = 4
} whittle_subroutine_status;

#define WHITTLE_SUBROUTINE_NONE 0xFFFFFFFFu

/* glGetProgramStageiv, and where the selectors go. */
typedef struct whittle_subroutine_stage {
    uint32_t functions;
    uint32_t uniforms;
    uint32_t locations;
    uint32_t max_function_name; /* with the terminating zero */
    uint32_t max_uniform_name;
    uint32_t size; /* of the selectors, in bytes; that of location L is the uint32_t at byte 4 * L */
    uint32_t set;  /* of the uniform block; WHITTLE_SUBROUTINE_NONE if the module has none */
    uint32_t binding;
    uint32_t first_spec_id; /* of location 0; WHITTLE_SUBROUTINE_NONE without --subroutines=spec */
} whittle_subroutine_stage;

/* glGetActiveSubroutineUniformiv and glGetActiveSubroutineUniformName. The pointers last as long as the
 * object. */
typedef struct whittle_subroutine_uniform {
    const char* name;
    uint32_t location;
    uint32_t size; /* its locations: 1, or all elements of an array */
    uint32_t compatible_count;
    const uint32_t* compatible;
} whittle_subroutine_uniform;

/* Keeps no pointer to `words`. A module without subroutines gives a stage that has none. */
whittle_subroutine_status whittle_subroutines_create(const uint32_t* words, size_t word_count,
                                                     whittle_subroutines** out);
void whittle_subroutines_destroy(whittle_subroutines* stage);

whittle_subroutine_stage whittle_subroutines_stage(const whittle_subroutines* stage);
/* glGetSubroutineIndex: WHITTLE_SUBROUTINE_NONE for an unknown name. */
uint32_t whittle_subroutines_index(const whittle_subroutines* stage, const char* function);
/* glGetActiveSubroutineName: NULL if no function has the index. */
const char* whittle_subroutines_name(const whittle_subroutines* stage, uint32_t index);
/* glGetSubroutineUniformLocation, of "u" or "u[1][2]": -1 for an unknown name. */
int32_t whittle_subroutines_location(const whittle_subroutines* stage, const char* uniform);
/* `number` counts the uniforms from 0. */
whittle_subroutine_status whittle_subroutines_uniform(const whittle_subroutines* stage, uint32_t number,
                                                      whittle_subroutine_uniform* out);

/* In these three, `selectors` has whittle_subroutine_stage::size bytes: a mapped uniform buffer, or the data
 * of a VkSpecializationInfo. */

/* What glUseProgram does: gives each location a compatible function. */
void whittle_subroutines_reset(const whittle_subroutines* stage, void* selectors);
/* glUniformSubroutinesuiv. It writes nothing unless all is well. Locations that no uniform has are ignored,
 * and one that --bind fixed takes only that function. */
whittle_subroutine_status whittle_subroutines_set(const whittle_subroutines* stage, size_t count,
                                                  const uint32_t* indices, void* selectors);
/* glGetUniformSubroutineuiv: the function that runs with these selectors. */
whittle_subroutine_status whittle_subroutines_get(const whittle_subroutines* stage, const void* selectors,
                                                  int32_t location, uint32_t* index);

#ifdef __cplusplus
}
#endif

#endif
