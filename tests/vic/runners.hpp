// Runs any VIC shader on the executor or a device.
#pragma once

#include "cases.hpp"
#include "kernel_run/gpu.hpp"
#include "vic/compositor.hpp"

#include <map>
#include <mutex>

namespace whittle::exec {
class Program;
struct Outcome;
}  // namespace whittle::exec

namespace whittle::vic {

inline constexpr std::string_view kBuildNames[kBuildCount] = {"move-whole",
                                                              "move",
                                                              "aligned",
                                                              "interleaved",
                                                              "aligned-yuv",
                                                              "unaligned",
                                                              "unaligned-interleaved",
                                                              "blending",
                                                              "unaligned-yuv",
                                                              "magnify",
                                                              "bilinear",
                                                              "single-bicubic",
                                                              "bicubic",
                                                              "general"};

struct Launch {
    std::span<const std::uint32_t> spirv;
    std::string uniforms;
    VkExtent3D groups{};
    std::array<Range, 3> sources;
    Range output;
    Build build{};
};

Launch tuned_launch(const Job& job, const Tiling& tiling = {});
/// None if plain.comp lacks a feature of the job.
std::optional<Launch> plain_launch(const Job& job);

/// It throws for any fault, such as a broken ASSUME or an access outside the bound range.
exec::Outcome execute(const exec::Program& program, const Case& job, Launch launch, std::string& output);

/// Keeps the programs of `execute`. Thread-safe.
class ExecutorRunner {
public:
    std::string run(const Case& job, const Launch& launch);

private:
    std::mutex mutex_;
    std::map<const std::uint32_t*, std::shared_ptr<const exec::Program>> programs_;
};

class DeviceRunner {
public:
    explicit DeviceRunner(kernels::Gpu& gpu);
    DeviceRunner(const DeviceRunner&) = delete;
    DeviceRunner& operator=(const DeviceRunner&) = delete;
    ~DeviceRunner();

    /// Through the C interface, which compiles every build when it is first used.
    std::string run(const Case& job);
    std::string run(const Case& job, const Launch& launch);

    /// The launch's uniforms must be at `uniforms`.
    void record(const Launch& launch, VkDescriptorSet set, const VkDescriptorBufferInfo& uniforms,
                VkBuffer sources, VkBuffer output);
    std::vector<VkDescriptorSet> sets(std::uint32_t count) {
        return gpu_.sets(objects_, kernel_.set_layout(), count);
    }
    const whittle_vic_compositor* compositor();

private:
    kernels::Gpu& gpu_;
    kernels::Kernel kernel_;
    std::unique_ptr<whittle_vic_compositor, void (*)(whittle_vic_compositor*)> compositor_;
    std::map<const std::uint32_t*, VkPipeline> pipelines_;
    vulkan::Objects objects_;
    VkDescriptorSet own_set_ = VK_NULL_HANDLE;
    VkDescriptorSet library_set_ = VK_NULL_HANDLE;
    kernels::Buffer uniforms_;
};

}  // namespace whittle::vic
