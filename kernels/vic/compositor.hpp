// The compositor behind the C interface. `whittle vic` gives it a configuration that is parsed already.
#pragma once

#include "common/kernel.hpp"
#include "vic/plan.hpp"

namespace whittle::vic {

/// The parameters, the sources and the output.
inline constexpr VkDescriptorType kBindings[] = {
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};

class Compositor {
public:
    Compositor() = default;
    Compositor(const Compositor&) = delete;
    Compositor& operator=(const Compositor&) = delete;
    ~Compositor();

    whittle_result open(const whittle_device& device);
    /// `given.frame->config` is not read.
    whittle_result record(VkCommandBuffer commands, const Config& config, const whittle_vic_job& given) const;

    VkDescriptorSetLayout set_layout() const { return kernel_.set_layout(); }

private:
    kernels::Kernel kernel_;
    std::array<VkPipeline, std::size(kBuilds)> pipelines_{};
};

}  // namespace whittle::vic
