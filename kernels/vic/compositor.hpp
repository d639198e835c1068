// The compositor behind the C interface. `whittle vic` gives it a configuration that is parsed already.
#pragma once

#include "common/kernel.hpp"
#include "vic/plan.hpp"

namespace whittle::vic {

/// The parameters, the first source, the output, and two more sources.
inline constexpr VkDescriptorType kBindings[] = {
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
inline constexpr std::size_t kOutputBinding = 2;
inline constexpr std::size_t kSourceBindings[] = {1, 3, 4};

class Compositor {
public:
    Compositor() = default;
    Compositor(const Compositor&) = delete;
    Compositor& operator=(const Compositor&) = delete;
    ~Compositor();

    /// `source_count` is 1 or 3. It compiles nothing.
    whittle_result open(const whittle_device& device, std::size_t source_count);
    /// Compiles a build, unless that is done. It is not thread-safe.
    whittle_result prepare(Build build);

    /// `given.frame->config` is not read.
    whittle_result plan(const Config& config, const whittle_vic_job& given, Plan& plan) const;
    /// The plan's build must be prepared.
    whittle_result record(VkCommandBuffer commands, const Plan& plan, const whittle_vic_job& given) const;

    VkDescriptorSetLayout set_layout() const { return kernel_.set_layout(); }

private:
    kernels::Kernel kernel_;
    std::size_t source_count_ = 1;
    std::array<VkPipeline, kBuildCount> pipelines_{};
};

}  // namespace whittle::vic
