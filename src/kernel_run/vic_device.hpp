// The VIC compositor on whittle's own device.
#pragma once

#include "kernel_run/gpu.hpp"
#include "vic/compositor.hpp"

namespace whittle::vic {

class DeviceCompositor {
public:
    explicit DeviceCompositor(kernels::Gpu& gpu);

    /// Composes into `output`, and waits. A job that the shader cannot do leaves it as it was.
    whittle_result compose(const Config& config, const whittle_vic_frame& frame, std::string_view sources,
                           std::span<char> output);

private:
    kernels::Gpu& gpu_;
    Compositor compositor_;
    vulkan::Objects objects_;
    VkDescriptorSet set_ = VK_NULL_HANDLE;
    kernels::Buffer uniforms_;
};

}  // namespace whittle::vic
