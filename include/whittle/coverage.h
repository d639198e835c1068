/* The host side of the emulated coverage mask: which module to load, and which draws stand for one draw.
 * It makes no Vulkan call. A plan never changes, so any threads may share it. */
#ifndef WHITTLE_COVERAGE_H
#define WHITTLE_COVERAGE_H

#include <whittle/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum whittle_coverage_status {
    WHITTLE_COVERAGE_OK = 0,
    WHITTLE_COVERAGE_REFUSED = 1, /* the results would not be exact, or the module is from a later whittle */
    WHITTLE_COVERAGE_INVALID = 2, /* the module or the pipeline is wrong */
    WHITTLE_COVERAGE_OUT_OF_MEMORY = 3
} whittle_coverage_status;

/* For whittle_coverage_pipeline::flags. */
#define WHITTLE_COVERAGE_TESTS_DEPTH_STENCIL 1u  /* the depth, depth bounds or stencil test is on */
#define WHITTLE_COVERAGE_WRITES_DEPTH_STENCIL 2u /* and it can change the attachment */
#define WHITTLE_COVERAGE_COUNTS_SAMPLES 4u       /* a precise occlusion query is active */
#define WHITTLE_COVERAGE_EARLIER_STAGES_WRITE 8u /* stores, atomics or transform feedback */
#define WHITTLE_COVERAGE_CUSTOM_LOCATIONS 16u    /* sampleLocationsEnable is on */
#define WHITTLE_COVERAGE_SHADING_RATE 32u        /* a fragment may be larger than a pixel */
#define WHITTLE_COVERAGE_READS_OTHER_SAMPLES 64u /* of an attachment that the draw writes */

/* The state that the shader would be drawn with on a driver that has the extension. */
typedef struct whittle_coverage_pipeline {
    uint32_t samples;         /* 1, 2, 4, 8 or 16 */
    uint32_t sample_mask;     /* pSampleMask[0], or all bits */
    float min_sample_shading; /* 0 without sampleShadingEnable */
    uint32_t flags;
} whittle_coverage_pipeline;

/* The data of the fragment stage's VkSpecializationInfo: the four members have the ids from
 * WHITTLE_COVERAGE_FIRST_SPEC_ID on. */
#define WHITTLE_COVERAGE_FIRST_SPEC_ID 4096u
typedef struct whittle_coverage_draw {
    uint32_t sample; /* where inputs are interpolated */
    uint32_t mask;   /* the samples that the draw writes */
    float x;         /* the sample's place in the pixel */
    float y;
} whittle_coverage_draw;

/* Make one pipeline for each of `draws`, and repeat the draw command with each. Only the library makes a
 * plan, so later releases may add members at its end. */
typedef struct whittle_coverage_plan {
    const uint32_t* words; /* the fragment shader, which needs no extension for the mask */
    size_t word_count;
    const whittle_coverage_draw* draws;
    uint32_t draw_count;      /* at least 1 */
    float min_sample_shading; /* for those pipelines; with 0, sampleShadingEnable is VK_FALSE */
    /* If not 0: before each later draw, put back the depth and stencil that the first one found. */
    uint32_t restores_depth_stencil;
} whittle_coverage_plan;

/* `words` is a valid fragment shader: one with the built-in, one from --coverage=emulate, or any other, which
 * gets one plain draw. No pointer is kept. On failure `*out` is NULL, and `reason`, unless it is NULL, gets
 * as much of the cause as fits, with a terminating zero. */
whittle_coverage_status whittle_coverage_plan_create(const uint32_t* words, size_t word_count,
                                                     const whittle_coverage_pipeline* pipeline,
                                                     const whittle_coverage_plan** out, char* reason,
                                                     size_t reason_size);
void whittle_coverage_plan_destroy(const whittle_coverage_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
