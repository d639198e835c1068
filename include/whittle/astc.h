/* Decodes ASTC textures, or transcodes them to BCn, on the CPU or into the caller's Vulkan command buffer.
 * See docs/astc.md. Start each struct from all zeros: later releases may add members at its end. */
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

/* What is written. The sRGB profile has no floats, and the HDR profile nothing else. */
typedef enum whittle_astc_target {
    WHITTLE_ASTC_NATIVE = 0,  /* what the profile says */
    WHITTLE_ASTC_FLOAT16 = 1, /* RGBA16F, by decode_float16 */
    WHITTLE_ASTC_RGB9E5 = 2,  /* E5B9G9R9_UFLOAT_PACK32, by decode_rgb9e5 */
    WHITTLE_ASTC_BC1 = 3,     /* BC1_RGBA: a texel whose alpha is below 128 is transparent */
    WHITTLE_ASTC_BC3 = 4,
    WHITTLE_ASTC_BC6H = 5, /* unsigned floats, with no alpha */
    WHITTLE_ASTC_BC7 = 6
} whittle_astc_target;

typedef struct whittle_astc_format {
    uint32_t block_width; /* one of the 14 2D footprints, or with block_depth one of the 10 3D ones */
    uint32_t block_height;
    whittle_astc_profile profile;
    whittle_astc_target target;
    uint32_t block_depth; /* 0 or 1 for a 2D footprint */
} whittle_astc_format;

/* One mip level. Offsets and pitches are multiples of 16 for blocks, and of a texel's size for texels. For a
 * BC target, a "texel" is a block of 4x4. */
typedef struct whittle_astc_level {
    uint32_t width; /* in texels */
    uint32_t height;
    uint32_t layers;
    whittle_layout blocks;
    whittle_layout texels; /* linear; not read when the output is an image */
    /* Of a 3D texture, which has one layer; else 0 or 1. Each slice of texels is written as a layer. */
    uint32_t depth;
} whittle_astc_level;

/* A texture in a Tegra guest's memory, as its descriptor (TIC) gives it. */
typedef struct whittle_astc_texture {
    uint32_t width, height, depth; /* of level 0, in texels; the depth is 1 unless the texture is 3D */
    uint32_t layers;               /* six for each cube */
    uint32_t level_count;
    /* The descriptor's exponents, from 0 to 5: a block is 1 << block_height GOBs high. */
    uint32_t block_height, block_depth, tile_width_spacing;
} whittle_astc_texture;

/* Fills `level_count` levels: the blocks where the guest has them, and the texels packed, level after level.
 * The sizes, which may be NULL, get the bytes of each buffer. */
whittle_result whittle_astc_lay_out(whittle_astc_format format, const whittle_astc_texture* texture,
                                    whittle_astc_level* levels, uint64_t* blocks_size, uint64_t* texels_size);

/* Decodes on the calling thread. It allocates nothing. */
whittle_result whittle_astc_decode(whittle_astc_format format, const whittle_astc_level* levels,
                                   uint32_t level_count, const void* blocks, size_t blocks_size, void* texels,
                                   size_t texels_size);

typedef struct whittle_astc_decoder whittle_astc_decoder;

typedef enum whittle_astc_output {
    WHITTLE_ASTC_TO_BUFFER = 0,
    WHITTLE_ASTC_TO_IMAGE = 1,
    WHITTLE_ASTC_TO_UNORM_IMAGE = 2 /* only for RGBA8 */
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
    /* or a 2D array view for each level, in VK_IMAGE_LAYOUT_GENERAL. Its format is R8G8B8A8_UINT for RGBA8,
     * R16G16B16A16_UINT for RGBA16F, R32_UINT for RGB9E5, R32G32_UINT for BC1, and else R32G32B32A32_UINT. */
    const VkImageView* views;
    /* Not 0 if the views are R8G8B8A8_UNORM, for WHITTLE_ASTC_TO_UNORM_IMAGE. */
    uint32_t views_are_unorm;
} whittle_astc_job;

/* Records a dispatch for each level, and no barrier. It neither allocates nor waits, and any threads may call
 * it at once. It replaces the compute pipeline, set 0 and the push constants. */
whittle_result whittle_astc_record(const whittle_astc_decoder* decoder, VkCommandBuffer commands,
                                   const whittle_astc_job* job);

/* For a host that runs the installed shaders itself: the bytes of their table buffer. */
const void* whittle_astc_tables(size_t* size);

#ifdef __cplusplus
}
#endif

#endif
