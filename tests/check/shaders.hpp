// Small compute shaders for the tests of this folder.
#pragma once

#include "check/plan.hpp"
#include "glsl/compile.hpp"

namespace whittle::check {

inline constexpr const char* kWords = R"(
    layout(binding = 0) readonly buffer Source { uint src[]; };
    layout(binding = 1) buffer Target { uint dst[]; };
)";

/// SignedZeroInfNanPreserve for 32 bits.
inline constexpr const char* kPreserve = R"(
    spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
)";

/// In `body`, `i` is the invocation's number.
inline std::string source(const std::string& declarations, const std::string& body) {
    return "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "
           "<whittle/assume.glsl>\n" +
           declarations +
           "\nlayout(local_size_x = 64) in;\nvoid main() { uint i = gl_GlobalInvocationID.x; " + body +
           " }\n";
}

inline Shader shader(const std::string& declarations, const std::string& body,
                     std::uint32_t vulkan_minor = 1) {
    const glsl::Result result =
        glsl::compile(source(declarations, body), "test.comp", {}, {spirv::Api::Vulkan, vulkan_minor});
    if (!result.ok()) throw std::logic_error(to_string(result.diagnostics.back()));
    return {"test.comp", result.words};
}

}  // namespace whittle::check
