// The decoder behind the C interface. Tests and benchmarks give it other shaders.
#pragma once

#include "astc/level.hpp"
#include "common/kernel.hpp"

#include <atomic>

namespace whittle::astc {

/// The tuned shader's SPIR-V, for what `target_of` gives.
std::span<const std::uint32_t> shader_for(whittle_astc_target target, whittle_astc_output output);

class Decoder {
public:
    explicit Decoder(Tuning tuning = {}) : tuning_(tuning) {}
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder();

    whittle_result open(const whittle_device& device, VkCommandBuffer setup);
    /// `spirv` has the interface of interface.glsl, and is the tuned shader if it is empty.
    whittle_result prepare(whittle_astc_format format, whittle_astc_output output,
                           std::span<const std::uint32_t> spirv = {});
    whittle_result record(VkCommandBuffer commands, const whittle_astc_job& job) const;

    VkDescriptorSetLayout set_layout(whittle_astc_output output) const {
        return kernel_for(output).set_layout();
    }

private:
    const kernels::Kernel& kernel_for(whittle_astc_output output) const {
        return kernels_[output != WHITTLE_ASTC_TO_BUFFER];
    }

    /// With no command buffer, it only checks.
    whittle_result dispatch(VkCommandBuffer commands, const whittle_astc_job& job, std::uint32_t index) const;

    Tuning tuning_;
    /// For a buffer and for an image; the first has the tables. With one layout for both, a set would keep a
    /// descriptor of an earlier job, and lavapipe 22 follows those even when the shader does not.
    std::array<kernels::Kernel, 2> kernels_;
    /// By footprint, profile, target and output.
    std::array<std::atomic<VkPipeline>, (kFootprints.size() + kVolumeFootprints.size()) * 3 * 7 * 3>
        pipelines_{};
};

}  // namespace whittle::astc
