#pragma once

#include "common/scratch.hpp"

namespace whittle::testing {

/// `body` sees `i`, and the words `src` and `dst`.
inline std::string compute_shader(const std::string& declarations, const std::string& body) {
    return "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include <whittle/assume.glsl>\n"
           "layout(local_size_x = 64) in;\n"
           "layout(binding = 0) readonly buffer Source { uint src[]; };\n"
           "layout(binding = 1) buffer Target { uint dst[]; };\n" +
           declarations + "\nvoid main() {\nuint i = gl_GlobalInvocationID.x;\n" + body + "\n}\n";
}

inline ::testing::AssertionResult succeeds(const Ran& ran) {
    if (ran.status == 0) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "status " << ran.status << '\n' << ran.out << ran.err;
}

}  // namespace whittle::testing
