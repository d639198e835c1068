#include "vulkan/device.hpp"

#include "spirv/validate.hpp"
#include "support/text.hpp"
#include "vulkan/context.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::vulkan {
namespace {

/// Made once and never destroyed, since volk's function pointers are global.
VkInstance instance() {
    static VkInstance shared = [] {
        if (volkInitialize() != VK_SUCCESS)
            throw Unsupported("no Vulkan device: the Vulkan loader is not installed");
        if (volkGetInstanceVersion() < VK_API_VERSION_1_1)
            throw Unsupported("the Vulkan loader is older than 1.1");
        auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
        application.pApplicationName = "whittle";
        application.apiVersion = VK_API_VERSION_1_3;
        auto info = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
        info.pApplicationInfo = &application;
        VkInstance made = VK_NULL_HANDLE;
        const VkResult result = vkCreateInstance(&info, nullptr, &made);
        if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
            throw Unsupported("no Vulkan device: no driver is installed");
        expect(result, "creating an instance");
        volkLoadInstance(made);
        return made;
    }();
    return shared;
}

}  // namespace

VkPhysicalDevice choose_device(const std::string& choice) {
    const auto in_driver = enter_driver("that was being loaded");
    VkInstance vulkan = instance();
    std::uint32_t count = 0;
    if (vkEnumeratePhysicalDevices(vulkan, &count, nullptr) != VK_SUCCESS || count == 0) {
        throw Unsupported("no Vulkan device: no driver found one");
    }
    std::vector<VkPhysicalDevice> devices(count);
    expect(vkEnumeratePhysicalDevices(vulkan, &count, devices.data()), "listing devices");

    const auto index = parse_number<std::uint32_t>(choice.size() <= 2 ? choice : "");
    VkPhysicalDevice best = VK_NULL_HANDLE;
    int best_rank = -1;
    std::string list;
    for (std::uint32_t i = 0; i < count; ++i) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        list += fmt::format("{}{} is {}", i == 0 ? "" : ", ", i, properties.deviceName);
        if (index ? index != i
                  : lower_case(properties.deviceName).find(lower_case(choice)) == std::string::npos)
            continue;
        const int rank = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU     ? 3
                         : properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 2
                         : properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU            ? 0
                                                                                           : 1;
        if (rank > best_rank) {
            best = devices[i];
            best_rank = rank;
        }
    }
    if (best == VK_NULL_HANDLE)
        throw Unsupported(fmt::format("no Vulkan device matches '{}': {}", choice, list));
    return best;
}

void expect(VkResult result, const char* call) {
    if (result == VK_SUCCESS) return;
    const std::string cause = result == VK_ERROR_DEVICE_LOST            ? "the device was lost"
                              : result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? "out of device memory"
                              : result == VK_ERROR_OUT_OF_HOST_MEMORY
                                  ? "out of memory"
                                  : fmt::format("VkResult {}", static_cast<int>(result));
    throw Unsupported(fmt::format("the Vulkan driver failed at {}: {}", call, cause));
}

Context::Context(VkPhysicalDevice chosen, bool assumes_in_bounds)
    : physical(chosen), features(chosen), name(features.properties().deviceName), driver(features.driver()) {
    const auto in_driver = enter_driver(driver + " of " + name);
    std::uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    while (family < count && (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family;
    if (family == count) throw Unsupported(name + " has no compute queue");
    timestamp_bits = families[family].timestampValidBits;
    can_draw = (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;

    const float priority = 1;
    auto queue_info = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue_info.queueFamilyIndex = family;
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue_info;
    if (assumes_in_bounds) features.drop_robustness();
    features.enable(info);
    expect(vkCreateDevice(physical, &info, nullptr, &device), "opening the device");
    vkGetDeviceQueue(device, family, 0, &queue);
}

Context::~Context() {
    const auto in_driver = enter_driver();
    if (!stuck) vkDestroyDevice(device, nullptr);
}

void Context::require(std::string_view feature) const {
    if (!features.offers(feature))
        throw Unsupported(fmt::format("cannot run on {}: it lacks {}", name, feature));
}

void Context::require(std::uint64_t needed, std::uint64_t limit, const char* limit_name) const {
    if (needed > limit)
        throw Unsupported(
            fmt::format("cannot run on {}: {} is {}, and {} is needed", name, limit_name, limit, needed));
}

Objects::~Objects() {
    if (context_.stuck) return;
    const auto in_driver = enter_driver();
    std::for_each(destructors_.rbegin(), destructors_.rend(), [](const auto& destroy) { destroy(); });
}

VkDeviceMemory Objects::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                                 VkMemoryPropertyFlags preferred) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(context_.physical, &memory);
    auto info = structure<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    info.allocationSize = needs.size;
    for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
        for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
            if ((needs.memoryTypeBits >> i & 1) == 0 ||
                (memory.memoryTypes[i].propertyFlags & wanted) != wanted)
                continue;
            info.memoryTypeIndex = i;
            return create(vkAllocateMemory, vkFreeMemory, info, "allocating memory");
        }
    }
    throw Unsupported(context_.name + " has no suitable memory");
}

Device::Device(const std::string& choice, bool assumes_in_bounds)
    : context_(std::make_shared<Context>(choose_device(choice), assumes_in_bounds)) {}

const std::string& Device::name() const { return context_->name; }

const std::string& Device::driver() const { return context_->driver; }

void Device::require(spirv::WordSpan module) const {
    const std::string missing = context_->features.missing(module);
    if (!missing.empty())
        throw Unsupported(fmt::format("cannot run on {}: the module needs {}", name(), missing));
}

bool Device::offers(std::string_view name) const { return context_->features.offers(name); }

bool Device::is_robust() const {
    return offers("robustBufferAccess2") && (offers("robustImageAccess") || offers("robustImageAccess2"));
}

void Device::require_valid(spirv::WordSpan module) const {
    require(module);
    const spirv::Validation validation = spirv::validate(module, {spirv::Api::Vulkan, 3});
    if (validation.verdict == spirv::Verdict::Invalid)
        throw Unsupported("not a module for Vulkan: " + validation.message);
}

void Device::require_group_size(const Extent& size) const {
    const VkPhysicalDeviceLimits& limits = context_->limits();
    if (!std::ranges::equal(size, limits.maxComputeWorkGroupSize, std::less_equal()) ||
        std::uint64_t{size[0]} * size[1] * size[2] > limits.maxComputeWorkGroupInvocations) {
        throw Unsupported(fmt::format("cannot run on {}: a workgroup of {}x{}x{} is too large", name(),
                                      size[0], size[1], size[2]));
    }
}

}  // namespace whittle::vulkan
