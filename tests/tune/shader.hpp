// The shader that the tests of this folder tune.
#pragma once

namespace whittle::tune {

inline constexpr const char* kShader = R"(#version 450
#ifndef LIMIT
#define LIMIT 100
#endif
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint kGain = 3;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) buffer Target { uint dst[]; };
uint step_of(uint x) {
    switch (x % 3) {
    case 0: return x * kGain;
    default: return x > LIMIT ? x - 1 : x + 7;
    }
}
void main() { dst[gl_GlobalInvocationID.x] = step_of(src[gl_GlobalInvocationID.x]); }
)";

}  // namespace whittle::tune
