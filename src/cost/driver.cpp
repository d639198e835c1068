// The driver's own figures, from VK_KHR_pipeline_executable_properties.
#include "cost/profile.hpp"
#include "spirv/edit.hpp"
#include "vulkan/statistics.hpp"

#include <fmt/core.h>

namespace whittle::cost {

void ask_driver(const vulkan::Device& device, const check::Shader& shader, const check::JobOptions& options,
                Profile& profile) {
    const spirv::Words words = spirv::remove_assumptions(spirv::Binary(shader.words));
    profile.device = device.name();
    for (const vulkan::Executable& executable : vulkan::statistics(device, words, options.entry)) {
        for (const auto& [name, value] : executable.statistics)
            profile.driver.push_back({executable.name, name, fmt::format("{}", value)});
    }
}

}  // namespace whittle::cost
