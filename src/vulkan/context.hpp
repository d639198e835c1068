// What the files of this folder share: the open device, and ownership of its objects.
#pragma once

#include "spirv/binary.hpp"
#include "support/process.hpp"
#include "workload/workload.hpp"

#include <volk.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace whittle::vulkan {

using namespace workload;

/// Throws Unsupported unless `result` is VK_SUCCESS.
void expect(VkResult result, const char* call);

/// A zeroed Vulkan structure.
template <typename T>
T structure(VkStructureType type) {
    T value{};
    value.sType = type;
    return value;
}

/// What a device offers to shaders, and how to enable it.
class Features {
public:
    explicit Features(VkPhysicalDevice device);
    Features(const Features&) = delete;  // the structures point at each other
    Features& operator=(const Features&) = delete;

    void drop_robustness();
    /// Enables all that a shader may need. `info` then points into this object.
    void enable(VkDeviceCreateInfo& info) const;
    /// The first thing that the module needs and the device lacks, or nothing.
    std::string missing(spirv::WordSpan module) const;
    /// See Device::offers.
    bool offers(std::string_view name) const;
    const VkPhysicalDeviceVulkan13Properties& properties13() const { return properties13_; }

    const VkPhysicalDeviceProperties& properties() const { return properties_.properties; }
    std::string driver() const;

private:
    struct Need {
        const char* name;
        bool met;
    };

    void query(VkPhysicalDevice device);
    std::map<std::string_view, Need> capabilities() const;
    bool has_extension(const std::string& spirv_name) const;
    bool has_float_control(std::uint32_t mode, std::uint32_t width) const;

    std::uint32_t version_ = 0;
    std::vector<std::string> offered_;
    std::vector<const char*> extensions_;  ///< those of them that are enabled
    VkPhysicalDeviceProperties2 properties_{};
    VkPhysicalDeviceVulkan11Properties properties11_{};
    VkPhysicalDeviceVulkan12Properties properties12_{};
    VkPhysicalDeviceVulkan13Properties properties13_{};
    VkPhysicalDeviceFeatures2 core_{};
    VkPhysicalDeviceVulkan11Features core11_{};
    VkPhysicalDeviceVulkan12Features core12_{};
    VkPhysicalDeviceVulkan13Features core13_{};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness_{};
    VkPhysicalDeviceImageRobustnessFeaturesEXT image_robustness_{};
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float_{};
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR workgroup_layout_{};
    VkPhysicalDeviceIndexTypeUint8FeaturesEXT byte_indices_{};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables_{};
};

/// `choice` is as for Device. Throws Unsupported.
VkPhysicalDevice choose_device(const std::string& choice);

struct Context {
    explicit Context(VkPhysicalDevice chosen, bool assumes_in_bounds = false);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    const VkPhysicalDeviceLimits& limits() const { return features.properties().limits; }
    /// These throw Unsupported, which names the feature or the limit.
    void require(std::string_view feature) const;
    void require(std::uint64_t needed, std::uint64_t limit, const char* limit_name) const;

    VkPhysicalDevice physical;
    Features features;
    std::string name;
    std::string driver;
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    std::uint32_t family = 0;
    std::uint32_t timestamp_bits = 0;
    bool can_draw = false;
    std::mutex turn;                  ///< held from a submission to its end
    std::atomic<bool> stuck = false;  ///< a run timed out
};

/// Creates device objects, and destroys them in reverse order.
class Objects {
public:
    explicit Objects(Context& context) : context_(context) {}
    ~Objects();
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;

    template <typename Handle, typename Info>
    Handle create(VkResult(VKAPI_PTR* make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  void(VKAPI_PTR* destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
                  const char* what) {
        const auto in_driver = enter_driver();
        Handle handle = VK_NULL_HANDLE;
        expect(make(context_.device, &info, nullptr, &handle), what);
        own(handle, destroy);
        return handle;
    }

    template <typename Handle>
    void own(Handle handle, void(VKAPI_PTR* destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
        destructors_.emplace_back(
            [device = context_.device, handle, destroy] { destroy(device, handle, nullptr); });
    }

    /// Memory with the `required` properties, and the `preferred` ones too if there is such.
    VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                            VkMemoryPropertyFlags preferred);

private:
    Context& context_;
    std::vector<std::function<void()>> destructors_;
};

}  // namespace whittle::vulkan
