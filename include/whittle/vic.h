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

/* Where a surface's planes lie in its buffer: luma or RGB, then one or two of chroma. */
typedef struct whittle_vic_surface {
    uint64_t offsets[3];
    uint32_t row_pitches[3]; /* in bytes; 0 for the plane's padded width in the configuration */
} whittle_vic_surface;

/* What the guest gives the engine for one output frame. Start it, and a job, from all zeros: later releases
 * may add members at their end. */
typedef struct whittle_vic_frame {
    const void* config; /* WHITTLE_VIC_CONFIG_SIZE bytes, at any alignment */
    whittle_vic_surface slots[WHITTLE_VIC_SLOTS];
    whittle_vic_surface output;
} whittle_vic_frame;

/* The bytes from each plane's offset to the end of its last pixel; 0 for a plane that is not used. */
typedef struct whittle_vic_sizes {
    uint64_t slots[WHITTLE_VIC_SLOTS][3];
    uint64_t output[3];
} whittle_vic_sizes;

/* How much memory a frame touches. It does not read the offsets. */
whittle_result whittle_vic_measure(const whittle_vic_frame* frame, whittle_vic_sizes* sizes);

/* Composes on the calling thread. It allocates nothing. The two buffers may be one, but no output plane may
 * overlap another plane. */
whittle_result whittle_vic_compose(const whittle_vic_frame* frame, const void* sources, size_t sources_size,
                                   void* output, size_t output_size);

typedef struct whittle_vic_compositor whittle_vic_compositor;

/* Compiles every pipeline that a job can need. */
whittle_result whittle_vic_create(const whittle_device* device, whittle_vic_compositor** out);
/* Once the device has finished its jobs. NULL is allowed. */
void whittle_vic_destroy(whittle_vic_compositor* compositor);

/* The layout of a job's set: a uniform buffer and two storage buffers. The compositor owns it. */
VkDescriptorSetLayout whittle_vic_set_layout(const whittle_vic_compositor* compositor);

typedef struct whittle_vic_job {
    const whittle_vic_frame* frame;
    VkDescriptorSet set; /* overwritten, and in use until the commands have run */
    /* Two storage buffers, which may be one. */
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

#ifdef __cplusplus
}
#endif

#endif
