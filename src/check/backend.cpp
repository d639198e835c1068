#include "check/backend.hpp"

#include "spirv/validate.hpp"

namespace whittle::check {

void VulkanBackend::prepare(const Layout& layout) {
    session_ = std::make_unique<vulkan::Session>(device_, layout, timeout_);
}

Backend::Kernel VulkanBackend::load(const Program& program) {
    device_.require(program.words);
    device_.require_group_size(program.group_size);
    // A driver may crash on anything else.
    const spirv::Validation validation = spirv::validate(program.words, {spirv::Api::Vulkan, 3});
    if (validation.verdict == spirv::Verdict::Invalid)
        throw Unsupported("not a module for Vulkan: " + validation.message);
    return session().load(program.words, program.entry);
}

}  // namespace whittle::check
