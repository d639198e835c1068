/* A Vulkan layer that makes any driver crash in the function that CRASH_IN names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_for_instance;
static PFN_vkGetDeviceProcAddr next_for_device;
static VkInstance instance;

static void crash(void) { raise(SIGSEGV); }

static VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                VkInstance* out) {
    VkLayerInstanceCreateInfo* link = (VkLayerInstanceCreateInfo*)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (VkLayerInstanceCreateInfo*)link->pNext;
    next_for_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkResult result =
        ((PFN_vkCreateInstance)next_for_instance(NULL, "vkCreateInstance"))(info, allocator, out);
    instance = *out;
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkDevice* out) {
    VkLayerDeviceCreateInfo* link = (VkLayerDeviceCreateInfo*)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO)
        link = (VkLayerDeviceCreateInfo*)link->pNext;
    next_for_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateDevice)next_for_instance(instance, "vkCreateDevice"))(physical, info, allocator,
                                                                               out);
}

PFN_vkVoidFunction for_device(VkDevice device, const char* name) {
    if (strcmp(name, getenv("CRASH_IN")) == 0) return crash;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)for_device;
    return next_for_device(device, name);
}

PFN_vkVoidFunction for_instance(VkInstance asked, const char* name) {
    if (strcmp(name, getenv("CRASH_IN")) == 0) return crash;
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)for_instance;
    if (strcmp(name, "vkCreateInstance") == 0) return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0) return (PFN_vkVoidFunction)create_device;
    return next_for_instance(asked, name);
}
