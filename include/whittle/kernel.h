/* What the GPU kernels' libraries share. They link to no Vulkan library, and need only core Vulkan 1.1. */
#ifndef WHITTLE_KERNEL_H
#define WHITTLE_KERNEL_H

#include <whittle/status.h>

#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

/* The caller's device. It must outlive what is created on it. */
typedef struct whittle_device {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkPipelineCache pipeline_cache;         /* or VK_NULL_HANDLE */
    const VkAllocationCallbacks* allocator; /* or NULL */
} whittle_device;

/* Where rows of bytes lie in a buffer. With all members 0, they are packed from its start. */
typedef struct whittle_layout {
    uint64_t offset;
    uint64_t layer_pitch; /* bytes from one layer to the next; 0 for the size of a layer */
    uint32_t row_pitch; /* bytes in a row with its padding; 0 for the least. Block-linear: a multiple of 64 */
    uint32_t block_gobs; /* 0 for linear. Else Tegra block-linear, in blocks 1, 2, 4, 8, 16 or 32 GOBs high */
    uint32_t block_slices; /* block-linear: the blocks are 1 (or 0) to 32 GOBs deep */
} whittle_layout;

#endif
