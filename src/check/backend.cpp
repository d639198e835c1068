#include "check/backend.hpp"

namespace whittle::check {

void VulkanBackend::prepare(const Layout& layout) {
    session_ = std::make_unique<vulkan::Session>(device_, layout, timeout_);
}

Backend::Kernel VulkanBackend::load(const Program& program) {
    device_.require_valid(program.words);
    return session().load(program.words, program.entry);
}

}  // namespace whittle::check
