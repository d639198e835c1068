// Runs two vertex or fragment shaders on a device, through a harness.
#pragma once

#include "check/harness.hpp"
#include "check/trial.hpp"

namespace whittle::check {

class DeviceDraws {
public:
    /// Throws Unsupported, which names the shader.
    DeviceDraws(const Plan& plan, std::array<const Shader*, 2> shaders,
                std::span<const exec::Program> programs, VulkanBackend& backend);

    /// Runs shader 0 or 1, but for the invocations that faulted in `model`, and returns the bytes of each
    /// resource. Every output gets a value.
    std::vector<Bytes> run(std::size_t which, const Case& input, std::span<const exec::Ending> model,
                           exec::Invocations& results);

private:
    std::vector<exec::Program> programs_;
    Harness harness_;
    VulkanBackend& backend_;
    std::array<vulkan::Session::Kernel, 2> kernels_{};
};

}  // namespace whittle::check
