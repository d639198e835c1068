/* Decodes ASTC textures, on the CPU or into the caller's Vulkan command buffer. See docs/astc.md. */
#ifndef WHITTLE_ASTC_H
#define WHITTLE_ASTC_H

#include <whittle/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum whittle_astc_profile {
    WHITTLE_ASTC_LDR = 0,  /* to RGBA8, by decode_unorm8 */
    WHITTLE_ASTC_SRGB = 1, /* to RGBA8 that is still sRGB-encoded */
    WHITTLE_ASTC_HDR = 2   /* to RGBA16F, by decode_float16 */
} whittle_astc_profile;

typedef struct whittle_astc_format {
    uint32_t block_width; /* one of the 14 2D footprints */
    uint32_t block_height;
    whittle_astc_profile profile;
} whittle_astc_format;

/* One mip level. Offsets and pitches are multiples of 16 for blocks, and of a texel's size for texels. */
typedef struct whittle_astc_level {
    uint32_t width; /* in texels */
    uint32_t height;
    uint32_t layers;
    whittle_layout blocks;
    whittle_layout texels; /* linear; not read when the output is an image */
} whittle_astc_level;

/* Decodes on the calling thread. It allocates nothing. */
whittle_result whittle_astc_decode(whittle_astc_format format, const whittle_astc_level* levels,
                                   uint32_t level_count, const void* blocks, size_t blocks_size, void* texels,
                                   size_t texels_size);

typedef struct whittle_astc_decoder whittle_astc_decoder;

typedef enum whittle_astc_output {
    WHITTLE_ASTC_TO_BUFFER = 0,
    WHITTLE_ASTC_TO_IMAGE = 1
} whittle_astc_output;

/* Records the upload of the decoder's tables, and a barrier, into `setup`. Submit that before the first job,
 * or record the job after it. The tables then belong to the queue family of `setup`, so a job on another
 * family needs a decoder of its own. A job on another queue must wait for `setup`. */
whittle_result whittle_astc_create(const whittle_device* device, VkCommandBuffer setup,
                                   whittle_astc_decoder** out);
/* Once the device has finished its jobs. NULL is allowed. */
void whittle_astc_destroy(whittle_astc_decoder* decoder);

/* Compiles the pipeline for one kind of job, unless that is done. Any thread may call it at any time. */
whittle_result whittle_astc_prepare(whittle_astc_decoder* decoder, whittle_astc_format format,
                                    whittle_astc_output output);

/* The layout of a job's sets: two storage buffers, and a third or a storage image. The decoder owns it. */
VkDescriptorSetLayout whittle_astc_set_layout(const whittle_astc_decoder* decoder,
                                              whittle_astc_output output);

typedef struct whittle_astc_job {
    whittle_astc_format format;
    uint32_t level_count;
    const whittle_astc_level* levels;
    /* One for each level. They are overwritten, and in use until the commands have run. */
    const VkDescriptorSet* sets;
    VkBuffer blocks; /* a storage buffer */
    VkDeviceSize blocks_size;
    /* The output is either a storage buffer, */
    VkBuffer texels;
    VkDeviceSize texels_size;
    /* or a 2D array view for each level, in VK_IMAGE_LAYOUT_GENERAL: R8G8B8A8_UINT of an RGBA8 image, or
     * R16G16B16A16_UINT of an RGBA16F one. */
    const VkImageView* views;
} whittle_astc_job;

/* Records a dispatch for each level, and no barrier. It neither allocates nor waits, and any threads may call
 * it at once. It replaces the compute pipeline, set 0 and the push constants. */
whittle_result whittle_astc_record(const whittle_astc_decoder* decoder, VkCommandBuffer commands,
                                   const whittle_astc_job* job);

/* For a host that runs the installed shaders itself: the bytes of their table buffer. NULL if out of memory.
 */
const void* whittle_astc_tables(size_t* size);

#ifdef __cplusplus
}
#endif

#endif
