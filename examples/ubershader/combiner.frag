#version 450
// A console's colour combiner. Its state is a uniform, so this one shader draws with any state at once.
layout(location = 0) out vec4 colour;

layout(binding = 0) uniform Combiner {
    uvec4 stages[4];  // two sources, an operation, and a constant colour
    uint stage_count;
    bool tests_alpha;
    uint frame;
} combiner;

// What does not change while the game runs is a specialization constant.
layout(constant_id = 0) const bool kSixBitColour = false;

uvec4 source(uint which, uvec4 previous, uint constant) {
    const uvec2 texel = uvec2(gl_FragCoord.xy) + combiner.frame;
    switch (which) {
    case 0u: return previous;
    case 1u: return uvec4(((texel.x ^ texel.y) & 16u) * 15u);
    case 2u: return uvec4(texel, texel.x + texel.y, 255u) & 255u;
    default: return uvec4(constant, constant >> 8, constant >> 16, constant >> 24) & 255u;
    }
}

void main() {
    uvec4 result = uvec4(255u);
    for (uint i = 0u; i < combiner.stage_count; ++i) {
        const uvec4 stage = combiner.stages[i];
        const uvec4 a = source(stage.x, result, stage.w);
        const uvec4 b = source(stage.y, result, stage.w);
        if (stage.z == 0u) result = a * b / 255u;
        else if (stage.z == 1u) result = min(a + b, 255u);
        else result = a - min(a, b);
    }
    if (combiner.tests_alpha && result.a < 128u) discard;
    if (kSixBitColour) result &= 0xFCu;
    colour = vec4(result) / 255.0;
}
