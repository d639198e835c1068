// One layer of a small network: a 3x3 convolution from eight channels to four, and a leaky rectifier.
// groups: 32 32
// buffer: float 2M random -1 1
// buffer: float 288 random -0.3 0.3
// buffer: float 1M
// push: 512, 512
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Features { float features[]; };
layout(binding = 1) readonly buffer Weights { float weights[4][8][3][3]; };
layout(binding = 2) writeonly buffer Results { float results[]; };
layout(push_constant) uniform Extent { ivec2 size; };

float fetch(int channel, ivec2 at) {
    if (any(lessThan(at, ivec2(0))) || any(greaterThanEqual(at, size))) return 0.0;
    return features[(channel * size.y + at.y) * size.x + at.x];
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float sums[4] = float[](0.0, 0.0, 0.0, 0.0);
    for (int channel = 0; channel < 8; channel++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++) {
                float value = fetch(channel, at + ivec2(dx - 1, dy - 1));
                for (int o = 0; o < 4; o++) sums[o] += value * weights[o][channel][dy][dx];
            }
    for (int o = 0; o < 4; o++) results[(o * size.y + at.y) * size.x + at.x] = sums[o] > 0.0 ? sums[o] : 0.1 * sums[o];
}
