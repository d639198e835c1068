#include "spirv/target.hpp"

#include "spirv/binary.hpp"
#include "support/text.hpp"

namespace whittle::spirv {
namespace {

std::optional<std::uint32_t> minor_after(std::string_view prefix, std::string_view name,
                                         std::uint32_t newest) {
    if (!take_prefix(name, prefix) || name.size() != 1) return std::nullopt;
    const auto minor = parse_number<std::uint32_t>(name);
    return minor && *minor <= newest ? minor : std::nullopt;
}

}  // namespace

bool Target::set_environment(std::string_view name) {
    const auto set = [this](Api new_api, std::uint32_t new_minor) {
        api = new_api;
        minor = new_minor;
        return true;
    };
    if (name == "vulkan") return set(Api::Vulkan, 0);
    if (name == "opengl" || name == "opengl4.5") return set(Api::OpenGL, 0);
    if (name == "vulkan1.1spv1.4") {
        spirv_version = version_word(1, 4);
        return set(Api::Vulkan, 1);
    }
    if (const auto found = minor_after("vulkan1.", name, kNewestVulkanMinor)) return set(Api::Vulkan, *found);
    if (const auto found = minor_after("spv1.", name, kNewestSpirvMinor)) return set(Api::Universal, *found);
    return false;
}

std::uint32_t Target::effective_spirv_version() const {
    constexpr std::uint32_t kByVulkanMinor[kNewestVulkanMinor + 1] = {0, 3, 5, 6, 6};
    if (spirv_version != 0) return spirv_version;
    return version_word(1, api == Api::Vulkan ? kByVulkanMinor[minor] : minor);
}

std::optional<std::uint32_t> parse_spirv_version(std::string_view name) {
    const auto minor = minor_after("spv1.", name, kNewestSpirvMinor);
    return minor ? std::optional(version_word(1, *minor)) : std::nullopt;
}

std::string version_text(std::uint32_t version) {
    return std::to_string(version >> 16) + '.' + std::to_string(version >> 8 & 0xFF);
}

}  // namespace whittle::spirv
