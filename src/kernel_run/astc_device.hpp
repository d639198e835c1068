// The ASTC decoder on whittle's own device.
#pragma once

#include "astc/decoder.hpp"
#include "kernel_run/gpu.hpp"

namespace whittle::astc {

using ShaderSource = std::function<std::span<const std::uint32_t>(whittle_astc_target, whittle_astc_output)>;

class DeviceDecoder {
public:
    static constexpr std::uint32_t kMostLevels = 32;

    explicit DeviceDecoder(kernels::Gpu& gpu, ShaderSource shaders = shader_for, Tuning tuning = {});

    /// Compiles what the job needs, and records it with the decoder's own sets, which the last job must have
    /// finished with. The output is `texels` or, if that is null, `views`.
    void record(whittle_astc_format format, std::span<const whittle_astc_level> levels,
                const kernels::Buffer& blocks, const kernels::Buffer* texels,
                const VkImageView* views = nullptr, bool views_are_unorm = false);

private:
    kernels::Gpu& gpu_;
    ShaderSource shaders_;
    Decoder decoder_;
    vulkan::Objects objects_;
    std::array<std::vector<VkDescriptorSet>, 2> sets_;  ///< for a buffer and for an image
};

}  // namespace whittle::astc
