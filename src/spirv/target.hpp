#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace whittle::spirv {

enum class Api : std::uint8_t {
    Unspecified,  ///< GLSL is compiled for Vulkan, and a module is judged by what it looks like
    Universal,    ///< SPIR-V's own rules only
    Vulkan,
    OpenGL,
};

/// Where a module is to run: `--target-env` and `--target-spv`.
struct Target {
    Api api = Api::Unspecified;
    std::uint32_t minor = 0;          ///< of the Vulkan version, or for Api::Universal of the SPIR-V version
    std::uint32_t spirv_version = 0;  ///< as in a module's header; 0 for the highest that the API must accept

    /// Reads `vulkan`, `vulkan1.0` to `vulkan1.4`, `vulkan1.1spv1.4`, `opengl`, `opengl4.5`, or `spv1.0` to
    /// `spv1.6`. False for anything else.
    bool set_environment(std::string_view name);

    std::uint32_t effective_spirv_version() const;
};

inline constexpr std::uint32_t kNewestVulkanMinor = 4;
inline constexpr std::uint32_t kNewestSpirvMinor = 6;

/// The header's version word for `spv1.0` to `spv1.6`.
std::optional<std::uint32_t> parse_spirv_version(std::string_view name);

/// "1.3"
std::string version_text(std::uint32_t version);

}  // namespace whittle::spirv
