/* Composes video as Tegra X1's VIC does, on the CPU or into the caller's Vulkan command buffer. See
 * docs/vic.md. */
#ifndef WHITTLE_VIC_H
#define WHITTLE_VIC_H

#include <whittle/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WHITTLE_VIC_CONFIG_SIZE 1552 /* of VIC 4.0's configuration struct */
#define WHITTLE_VIC_SLOTS 8
#define WHITTLE_VIC_UNIFORM_SIZE 8192

#define WHITTLE_VIC_CLEAR_RECTS 8
#define WHITTLE_VIC_LINEAR 0xFFFFFFFFu /* in whittle_vic_surface's block_gobs */

/* The hardware's numbers. docs/vic.md lists more of them, which may be cast to this type. */
typedef enum whittle_vic_format {
    WHITTLE_VIC_NO_FORMAT = 0,
    WHITTLE_VIC_GRAY = 1,
    WHITTLE_VIC_RGB565 = 10,
    WHITTLE_VIC_RGBA = 31,
    WHITTLE_VIC_BGRA = 32,
    WHITTLE_VIC_RGBX = 35,
    WHITTLE_VIC_BGRX = 36,
    WHITTLE_VIC_A2BGR10 = 39,
    WHITTLE_VIC_YUYV = 57,
    WHITTLE_VIC_NV24 = 62,
    WHITTLE_VIC_NV16 = 64,
    WHITTLE_VIC_NV21 = 67,
    WHITTLE_VIC_NV12 = 68,
    WHITTLE_VIC_I444 = 69,
    WHITTLE_VIC_I422 = 70,
    WHITTLE_VIC_I420 = 72,
    /* The struct cannot name these two, but a whittle_vic_surface can. */
    WHITTLE_VIC_P010 = 128,
    WHITTLE_VIC_I010 = 129
} whittle_vic_format;

/* Where a surface's planes lie: luma or RGB, then one or two of chroma. */
typedef struct whittle_vic_surface {
    uint64_t offsets[3];
    uint32_t row_pitches[3]; /* in bytes; 0 for the configuration's padded width, rounded up */

    /* For a picture that the host holds in its own form. Each that is not 0 replaces the configuration's. */
    whittle_vic_format format;
    uint32_t block_gobs[3]; /* WHITTLE_VIC_LINEAR, or a block's height in GOBs */
    uint32_t width;         /* of a slot only */
    uint32_t height;
    /* Not 0 if the picture is a whole interlaced frame, though the configuration names one field of it. */
    uint32_t has_both_fields;

    /* A plane whose size is not 0 has memory of its own, from whose start its offset counts: a pointer for
     * whittle_vic_compose, or a storage buffer for whittle_vic_record. */
    uint64_t sizes[3];
    const void* pointers[3]; /* those of the output are written through */
    VkBuffer buffers[3];
} whittle_vic_surface;

/* What the guest gives the engine for one output frame. Start it, and a job, from all zeros: later releases
 * may add members at their end. */
typedef struct whittle_vic_frame {
    const void* config; /* WHITTLE_VIC_CONFIG_SIZE bytes, at any alignment */
    whittle_vic_surface slots[WHITTLE_VIC_SLOTS];
    whittle_vic_surface output;
    /* The field before a slot's own. It is read if the slot weaves and has PrevFieldEnable. */
    whittle_vic_surface previous[WHITTLE_VIC_SLOTS];
    /* A pitch-linear row that has no row_pitches is rounded up to this many bytes; 0 for 256. */
    uint32_t row_alignment;
} whittle_vic_frame;

/* The bytes from each plane's offset to the end of its last pixel; 0 for a plane that is not used. A previous
 * field has the sizes of its slot, if their pitches are the same. */
typedef struct whittle_vic_sizes {
    uint64_t slots[WHITTLE_VIC_SLOTS][3];
    uint64_t output[3];
} whittle_vic_sizes;

/* How much memory a frame touches. It does not read the offsets. */
whittle_result whittle_vic_measure(const whittle_vic_frame* frame, whittle_vic_sizes* sizes);

/* Composes on the calling thread. It allocates nothing. The two buffers may be one, but no output plane may
 * overlap another plane. A buffer that no plane lies in may be NULL. */
whittle_result whittle_vic_compose(const whittle_vic_frame* frame, const void* sources, size_t sources_size,
                                   void* output, size_t output_size);

typedef struct whittle_vic_compositor whittle_vic_compositor;

/* Compiles every pipeline that a job can need. */
whittle_result whittle_vic_create(const whittle_device* device, whittle_vic_compositor** out);
/* The same, for sources that lie in several buffers. Its set layout has two more storage buffers. */
whittle_result whittle_vic_create_for_planes(const whittle_device* device, whittle_vic_compositor** out);
/* Once the device has finished its jobs. NULL is allowed. */
void whittle_vic_destroy(whittle_vic_compositor* compositor);

/* The layout of a job's set: a uniform buffer and two or four storage buffers. The compositor owns it. */
VkDescriptorSetLayout whittle_vic_set_layout(const whittle_vic_compositor* compositor);

typedef struct whittle_vic_job {
    const whittle_vic_frame* frame;
    VkDescriptorSet set; /* overwritten, and in use until the commands have run */
    /* Two storage buffers, which may be one. One that no plane lies in may be VK_NULL_HANDLE. */
    VkBuffer sources;
    VkDeviceSize sources_size;
    VkBuffer output;
    VkDeviceSize output_size;
    /* Recording writes up to WHITTLE_VIC_UNIFORM_SIZE bytes to `uniform_bytes`. When the commands run, they
     * must be in the uniform buffer `uniforms`: give its mapped memory, or copy them. */
    void* uniform_bytes;
    VkBuffer uniforms;
    VkDeviceSize uniforms_offset; /* a multiple of 256, with WHITTLE_VIC_UNIFORM_SIZE bytes after it */
} whittle_vic_job;

/* Records one dispatch, and no barrier. It neither allocates nor waits, and any threads may call it at once.
 * It replaces the compute pipeline and set 0. For WHITTLE_UNSUPPORTED, call whittle_vic_compose. */
whittle_result whittle_vic_record(const whittle_vic_compositor* compositor, VkCommandBuffer commands,
                                  const whittle_vic_job* job);

/* What whittle_vic_build takes. Start it from all zeros, which is the default of every member. */

typedef struct whittle_vic_rect {
    uint32_t x, y, width, height; /* all 0 for the whole surface */
} whittle_vic_rect;

typedef enum whittle_vic_colours {
    WHITTLE_VIC_BT601 = 0,
    WHITTLE_VIC_BT709 = 1,
    WHITTLE_VIC_BT601_FULL = 2,
    WHITTLE_VIC_BT709_FULL = 3
} whittle_vic_colours;

/* Where a chroma sample lies among the pixels that share it. */
typedef enum whittle_vic_siting {
    WHITTLE_VIC_CENTRE = 0,
    WHITTLE_VIC_LEFT = 1,
    WHITTLE_VIC_TOP_LEFT = 2
} whittle_vic_siting;

typedef enum whittle_vic_filter {
    WHITTLE_VIC_BILINEAR = 0,
    WHITTLE_VIC_NEAREST = 1,
    WHITTLE_VIC_BICUBIC = 2
} whittle_vic_filter;

typedef enum whittle_vic_blend {
    WHITTLE_VIC_REPLACE = 0,
    WHITTLE_VIC_OVER = 1,
    WHITTLE_VIC_PREMULTIPLIED = 2
} whittle_vic_blend;

/* Which rows of an interlaced frame are shown: both fields, or one with each row twice. */
typedef enum whittle_vic_fields {
    WHITTLE_VIC_WEAVE = 0,
    WHITTLE_VIC_BOB_TOP = 1,
    WHITTLE_VIC_BOB_BOTTOM = 2
} whittle_vic_fields;

typedef struct whittle_vic_picture {
    whittle_vic_format format;
    uint32_t width, height;
    uint32_t block_gobs;         /* 0 for pitch-linear */
    whittle_vic_colours colours; /* of a YUV format */
    whittle_vic_siting siting;
} whittle_vic_picture;

typedef struct whittle_vic_slot {
    whittle_vic_picture picture; /* with no format, the slot is off */
    whittle_vic_rect source, destination;
    whittle_vic_filter filter;
    whittle_vic_blend blend;
    uint32_t fade; /* for a slot that blends: from 0, for none, to 255, which hides it */
    whittle_vic_fields fields;
    uint32_t clear_mask; /* bit i: the slot is not drawn in clear rectangle i */
    /* Pixels whose 8-bit luma is from key_low to key_high are not drawn, if has_key is not 0. */
    uint32_t has_key, key_low, key_high;
} whittle_vic_slot;

typedef struct whittle_vic_scene {
    /* Its size and all rectangles are those before the flips, which come before the transposition. */
    whittle_vic_picture output;
    whittle_vic_rect target;
    uint8_t background[4]; /* RGBA */
    uint32_t flip_x, flip_y, transpose;
    whittle_vic_rect clear_rects[WHITTLE_VIC_CLEAR_RECTS];
    whittle_vic_slot slots[WHITTLE_VIC_SLOTS]; /* from back to front */
} whittle_vic_scene;

/* Writes the WHITTLE_VIC_CONFIG_SIZE bytes of the struct that composes a scene, with the matrices that
 * convert each slot to the output's colours. */
whittle_result whittle_vic_build(const whittle_vic_scene* scene, void* config);

#ifdef __cplusplus
}
#endif

#endif
