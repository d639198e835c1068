// An emulator's ubershader: stages whose inputs and operations come from registers in a uniform block.
// groups: 2048
// buffer: uint32 1M random
// buffer: uint32 512K
// uniform: 4, 4, 40, 0,  12816, 0, 1, 1,  17185, 1, 0, 2,  8515, 0, 2, 3,  21554, 2, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Fragments { uvec2 fragments[]; };
layout(binding = 1) writeonly buffer Frame { uint frame[]; };
struct Stage { uint inputs, operation, shift, target; };
layout(binding = 2) uniform State { uint stage_count, alpha_test; int alpha_reference; Stage stages[6]; };

ivec4 registers[4];
ivec4 shade, texel;

ivec4 unpack(uint c) { return ivec4(c & 255u, c >> 8 & 255u, c >> 16 & 255u, c >> 24); }

ivec4 select_input(uint which) {
    switch (which & 15u) {
    case 0u: return shade;
    case 1u: return texel;
    case 2u: return registers[1];
    case 3u: return registers[2];
    case 4u: return texel.aaaa;
    case 5u: return registers[3];
    case 6u: return ivec4(255);
    default: return ivec4(0);
    }
}

bool passes(int alpha) {
    switch (alpha_test) {
    case 0u: return false;
    case 1u: return alpha < alpha_reference;
    case 2u: return alpha == alpha_reference;
    case 4u: return alpha > alpha_reference;
    default: return true;
    }
}

void main() {
    shade = unpack(fragments[gl_GlobalInvocationID.x].x);
    texel = unpack(fragments[gl_GlobalInvocationID.x].y);
    for (int i = 0; i < 4; i++) registers[i] = ivec4(32 * i);
    for (uint s = 0u; s < stage_count; s++) {
        ivec4 a = select_input(stages[s].inputs), b = select_input(stages[s].inputs >> 4);
        ivec4 c = select_input(stages[s].inputs >> 8), d = select_input(stages[s].inputs >> 12);
        ivec4 mixed = (a * (256 - c) + b * c) >> 8, result;
        if (stages[s].operation == 0u) result = d + mixed;
        else if (stages[s].operation == 1u) result = d - mixed;
        else result = a.r > b.r ? d + c : d;
        registers[stages[s].target] = clamp((result << stages[s].shift) / 2, 0, 255);
    }
    uvec4 c = uvec4(registers[0]);
    frame[gl_GlobalInvocationID.x] = passes(registers[0].a) ? c.r | c.g << 8 | c.b << 16 | c.a << 24 : 0u;
}
