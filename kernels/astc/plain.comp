// The plain ASTC decoder: each texel on its own, by the specification's steps, with no table buffer. It is the
// test of astc.comp, and a yardstick for the optimizer.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "interface.glsl"

#include "block.glsl"

// It knows only 2D footprints, in blocks that are one GOB deep.
uvec4 load_block(uint column, uint row) {
    uint index = level.blocks_start + gl_WorkGroupID.z * level.blocks_layer;
    if (level.gob_shift == ASTC_LINEAR) {
        index += row * level.blocks_row + column;
    } else {
        index += block_linear_row(row, level.gob_shift, level.blocks_row) +
                 block_linear_column(column, level.gob_shift);
    }
    return blocks[index];
}

layout(local_size_x = 8, local_size_y = 8) in;

// A range is the base of its digit (1, 3 or 5) and a number of bits.
const uvec2 RANGES[21] = {
    {1, 1}, {3, 0}, {1, 2}, {5, 0}, {3, 1}, {1, 3}, {5, 1}, {3, 2}, {1, 4}, {5, 2}, {3, 3},
    {1, 5}, {5, 3}, {3, 4}, {1, 6}, {5, 4}, {3, 5}, {1, 7}, {5, 5}, {3, 6}, {1, 8},
};

uint field(uint value, int high, int low) { return bitfieldExtract(value, low, high - low + 1); }

// Bits from `end` up read as 0.
uint get_bits(uvec4 block, uint first, uint count, uint end) {
    if (first >= end) return 0u;
    uint value = block[first / 32u] >> first % 32u;
    if (first % 32u != 0u && first < 96u) value |= block[first / 32u + 1u] << 32u - first % 32u;
    return value & (1u << min(count, end - first)) - 1u;
}

uint get_bits(uvec4 block, uint first, uint count) { return get_bits(block, first, count, 128u); }

uint sequence_size(uvec2 range, uint count) {
    return count * range.y + (range.x == 3u ? (count * 8u + 4u) / 5u : range.x == 5u ? (count * 7u + 2u) / 3u : 0u);
}

uint trit(uint packed, uint index) {
    uint c = field(packed, 4, 0);
    uvec2 last = uvec2(field(packed, 6, 5), field(packed, 7, 7));
    if (field(packed, 4, 2) == 7u) {
        c = field(packed, 7, 5) << 2 | field(packed, 1, 0);
        last = uvec2(2u);
    } else if (last.x == 3u) {
        last = uvec2(last.y, 2u);
    }
    if (index >= 3u) return last[index - 3u];
    if (field(c, 1, 0) == 3u) return uvec3(min(field(c, 3, 2), 2u), field(c, 4, 4), 2u)[index];
    if (field(c, 3, 2) == 3u) return uvec3(field(c, 1, 0), 2u, 2u)[index];
    return uvec3(field(c, 1, 0), field(c, 3, 2), field(c, 4, 4))[index];
}

uint quint(uint packed, uint index) {
    uint c = field(packed, 4, 0);
    uint last = field(packed, 6, 5);
    if (field(packed, 2, 1) == 3u) {
        if (last == 0u) return index < 2u || (packed & 1u) != 0u ? 4u : field(packed, 4, 3);
        c = field(packed, 4, 3) << 3 | (last ^ 3u) << 1 | packed & 1u;
        last = 4u;
    }
    if (field(c, 2, 0) == 5u) return uvec3(field(c, 4, 3), 4u, last)[index];
    return uvec3(field(c, 2, 0), field(c, 4, 3), last)[index];
}

// The digit and the bits of one value of a sequence.
uvec2 sequence_value(uvec4 block, uint start, uint end, uvec2 range, uint index) {
    uint bits = get_bits(block, start + sequence_size(range, index), range.y, end);
    if (range.x == 1u) return uvec2(0u, bits);
    uint group_size = range.x == 3u ? 5u : 3u;
    start += sequence_size(range, index - index % group_size);
    uint packed = 0u;
    for (uint i = 0u; i < group_size; ++i) {
        uint filled = sequence_size(uvec2(range.x, 0u), i);
        uint share = sequence_size(uvec2(range.x, 0u), i + 1u) - filled;
        packed |= get_bits(block, start + filled + (i + 1u) * range.y, share, end) << filled;
    }
    return uvec2(range.x == 3u ? trit(packed, index % 5u) : quint(packed, index % 3u), bits);
}

uint replicate(uint value, uint bits, uint to) {
    uint result = value << to - bits;
    for (uint filled = bits; filled < to; filled *= 2u) result |= result >> filled;
    return result;
}

// `bc` holds the specification's B and C.
uint scramble(uvec2 value, uvec2 bc, uint to) {
    uint a = (value.y & 1u) * ((2u << to) - 1u);
    return a & 1u << to - 1u | (value.x * bc.y + bc.x ^ a) >> 2;
}

int unquantize_colour(uvec2 value, uvec2 range) {
    uint x = value.y >> 1;
    uvec2 bc;
    switch (range.x << range.y) {
    case 6u: bc = uvec2(0u, 204u); break;
    case 10u: bc = uvec2(0u, 113u); break;
    case 12u: bc = uvec2(x * 0x116u, 93u); break;
    case 20u: bc = uvec2(x * 0x10Cu, 54u); break;
    case 24u: bc = uvec2(x * 0x85u, 44u); break;
    case 40u: bc = uvec2(x * 0x82u | x >> 1, 26u); break;
    case 48u: bc = uvec2(x * 0x41u, 22u); break;
    case 80u: bc = uvec2(x << 6 | x >> 1, 13u); break;
    case 96u: bc = uvec2(x << 5 | x >> 2, 11u); break;
    case 160u: bc = uvec2(x << 5 | x >> 3, 6u); break;
    case 192u: bc = uvec2(x << 4 | x >> 4, 5u); break;
    default: return int(replicate(value.y, range.y, 8u));
    }
    return int(scramble(value, bc, 8u));
}

uint unquantize_weight(uvec2 value, uvec2 range) {
    uint x = value.y >> 1;
    uint weight;
    switch (range.x << range.y) {
    case 3u: return value.x * 32u;
    case 5u: return value.x * 16u;
    case 6u: weight = scramble(value, uvec2(0u, 50u), 6u); break;
    case 10u: weight = scramble(value, uvec2(0u, 28u), 6u); break;
    case 12u: weight = scramble(value, uvec2(x * 0x45u, 23u), 6u); break;
    case 20u: weight = scramble(value, uvec2(x * 0x42u, 13u), 6u); break;
    case 24u: weight = scramble(value, uvec2(x * 0x21u, 11u), 6u); break;
    default: weight = replicate(value.y, range.y, 6u);
    }
    return weight > 32u ? weight + 1u : weight;
}

struct Mode {
    uvec2 grid;
    uint planes;
    uvec2 range;
    uint size;  // of the weights, in bits
};

// False if the mode is illegal, or a void extent's.
bool read_mode(uint bits, out Mode mode) {
    uint a = field(bits, 6, 5);
    uint b = field(bits, 8, 7);
    uint rho = field(bits, 1, 0);
    uint flags = field(bits, 10, 9);
    if (rho != 0u) {
        switch (field(bits, 3, 2)) {
        case 0u: mode.grid = uvec2(b + 4u, a + 2u); break;
        case 1u: mode.grid = uvec2(b + 8u, a + 2u); break;
        case 2u: mode.grid = uvec2(a + 2u, b + 8u); break;
        default: mode.grid = b < 2u ? uvec2(a + 2u, b + 6u) : uvec2(b, a + 2u);
        }
    } else {
        rho = field(bits, 3, 2);
        if (rho == 0u || (b == 3u && a >= 2u)) return false;
        switch (b) {
        case 0u: mode.grid = uvec2(12u, a + 2u); break;
        case 1u: mode.grid = uvec2(a + 2u, 12u); break;
        case 2u: mode.grid = uvec2(a + 6u, flags + 6u); flags = 0u; break;
        default: mode.grid = a == 0u ? uvec2(6u, 10u) : uvec2(10u, 6u);
        }
    }
    mode.planes = (flags >> 1) + 1u;
    mode.range = RANGES[(rho << 1 | field(bits, 4, 4)) - 2u + (flags & 1u) * 6u];
    uint count = mode.grid.x * mode.grid.y * mode.planes;
    mode.size = sequence_size(mode.range, count);
    return count <= 64u && mode.size >= 24u && mode.size <= 96u &&
           mode.grid.x <= BLOCK_WIDTH && mode.grid.y <= BLOCK_HEIGHT;
}

uint texel_weight(uvec4 block, Mode mode, uvec2 texel, uint plane) {
    uvec2 size = uvec2(BLOCK_WIDTH, BLOCK_HEIGHT);
    uvec2 g = (1024u + size / 2u) / (size - 1u) * texel * (mode.grid - 1u) + 32u >> 6;
    uvec2 f = g & 15u;
    uint w11 = f.x * f.y + 8u >> 4;
    uvec4 factors = uvec4(16u - f.x - f.y + w11, f.x - w11, f.y - w11, w11);
    uint sum = 8u;
    for (uint i = 0u; i < 4u; ++i) {
        if (factors[i] == 0u) continue;
        uint index = (((g.y >> 4) + i / 2u) * mode.grid.x + (g.x >> 4) + i % 2u) * mode.planes + plane;
        uvec2 value = sequence_value(bitfieldReverse(block.wzyx), 0u, mode.size, mode.range, index);
        sum += unquantize_weight(value, mode.range) * factors[i];
    }
    return sum >> 4;
}

uint select_partition(uint seed, uint count, uvec2 texel) {
    if (BLOCK_WIDTH * BLOCK_HEIGHT < 31u) texel *= 2u;
    uint p = seed + (count - 1u) * 1024u;
    p ^= p >> 15; p -= p << 17; p += p << 7; p += p << 4; p ^= p >> 5;
    p += p << 16; p ^= p >> 7; p ^= p >> 3; p ^= p << 6; p ^= p >> 17;
    uvec2 shifts = uvec2(count == 3u ? 6u : 5u, (seed & 2u) != 0u ? 4u : 5u);
    if ((seed & 1u) != 0u) shifts = shifts.yx;
    uint winner = 0u;
    uint highest = 0u;
    for (uint i = 0u; i < count; ++i) {
        uvec2 slopes = uvec2(p >> 8u * i, p >> 8u * i + 4u) & 15u;
        uvec2 terms = (slopes * slopes >> shifts) * texel;
        uint height = terms.x + terms.y + (p >> 14u - 4u * i) & 63u;
        if (height > highest) {
            highest = height;
            winner = i;
        }
    }
    return winner;
}

ivec4 blue_contract(ivec4 c) { return ivec4(c.r + c.b >> 1, c.g + c.b >> 1, c.b, c.a); }

void ldr_endpoints(uint mode, int v[8], out ivec4 low, out ivec4 high) {
    if (mode == 5u || mode == 9u || mode == 13u) {
        for (int i = 0; i < 8; i += 2) {
            v[i] = v[i] >> 1 | v[i + 1] & 0x80;
            v[i + 1] = v[i] + bitfieldExtract(v[i + 1], 1, 6);
        }
    }
    if (mode == 1u) {
        v[0] = v[0] >> 2 | v[1] & 0xC0;
        v[1] = v[0] + (v[1] & 0x3F);
    }
    if (mode < 6u) {
        low = ivec4(ivec3(v[0]), mode >= 4u ? v[2] : 255);
        high = ivec4(ivec3(v[1]), mode >= 4u ? v[3] : 255);
    } else if (mode == 6u || mode == 10u) {
        high = ivec4(v[0], v[1], v[2], mode == 10u ? v[5] : 255);
        low = ivec4(high.rgb * v[3] >> 8, mode == 10u ? v[4] : 255);
    } else {
        ivec4 even = ivec4(v[0], v[2], v[4], mode >= 12u ? v[6] : 255);
        ivec4 odd = ivec4(v[1], v[3], v[5], mode >= 12u ? v[7] : 255);
        bool in_order = odd.r + odd.g + odd.b >= even.r + even.g + even.b;
        low = in_order ? even : blue_contract(odd);
        high = in_order ? odd : blue_contract(even);
    }
    low = clamp(low, 0, 255);
    high = clamp(high, 0, 255);
    low = low << 8 | (SRGB ? ivec4(0x80) : low);
    high = high << 8 | (SRGB ? ivec4(0x80) : high);
}

#ifdef HDR
const uvec4 ERROR_COLOUR = uvec4(0xFFFFu);

uvec4 finish(uvec4 value, bvec4 is_hdr) {
    for (int c = 0; c < 4; ++c) value[c] = is_hdr[c] ? half_from_logarithm(value[c]) : half_from_unorm(value[c]);
    return value;
}
#else
const uvec4 ERROR_COLOUR = uvec4(255u, 0u, 255u, 255u);

uvec4 finish(uvec4 value, bvec4 is_hdr) { return value >> 8; }
#endif

uvec4 decode_texel(uvec4 block, uvec2 texel) {
    if (is_legal_void_extent(block)) {
#ifdef HDR
        if (field(block.x, 9, 9) != 0u) return void_extent_colour(block);
#endif
        return finish(void_extent_colour(block), bvec4(false));
    }
    Mode mode;
    if (!read_mode(block.x, mode)) return ERROR_COLOUR;
    uint partitions = field(block.x, 12, 11) + 1u;
    if (partitions == 4u && mode.planes == 2u) return ERROR_COLOUR;

    uint start = partitions == 1u ? 17u : 29u;
    uint end = 128u - mode.size;
    uint selector = partitions == 1u ? 0u : field(block.x, 24, 23);
    uint modes = get_bits(block, start - 4u, 4u);
    if (selector != 0u) {
        end -= 3u * partitions - 4u;
        modes |= get_bits(block, end, 3u * partitions - 4u) << 4;
    }
    uint second_plane = 4u;
    if (mode.planes == 2u) {
        end -= 2u;
        second_plane = get_bits(block, end, 2u);
    }

    uint part = select_partition(field(block.x, 22, 13), partitions, texel);
    uint own_mode = 0u;
    uint own_first = 0u;
    uint count = 0u;
    for (uint p = 0u; p < partitions; ++p) {
        uint mixed = (selector - 1u + (modes >> p & 1u)) * 4u + (modes >> partitions + 2u * p & 3u);
        uint endpoint_mode = selector == 0u ? modes : mixed;
        if (p == part) {
            own_mode = endpoint_mode;
            own_first = count;
        }
        count += (endpoint_mode / 4u + 1u) * 2u;
    }
    uint range = 20u;
    while (range >= 4u && start + sequence_size(RANGES[range], count) > end) --range;
    if (count > 18u || range < 4u) return ERROR_COLOUR;
    end = start + sequence_size(RANGES[range], count);

    int v[8] = {0, 0, 0, 0, 0, 0, 0, 0};
    for (uint i = 0u; i < (own_mode / 4u + 1u) * 2u; ++i) {
        v[i] = unquantize_colour(sequence_value(block, start, end, RANGES[range], own_first + i), RANGES[range]);
    }
    ivec4 low;
    ivec4 high;
    bool is_hdr = is_hdr_mode(own_mode);
    if (is_hdr) {
#ifdef HDR
        hdr_endpoints(own_mode, ivec4(v[0], v[1], v[2], v[3]), ivec4(v[4], v[5], v[6], v[7]), low, high);
#else
        return ERROR_COLOUR;
#endif
    } else {
        ldr_endpoints(own_mode, v, low, high);
    }

    uvec4 weight = uvec4(texel_weight(block, mode, texel, 0u));
    if (mode.planes == 2u) weight[second_plane] = texel_weight(block, mode, texel, 1u);
    uvec4 value = uvec4(low) * (64u - weight) + uvec4(high) * weight + 32u >> 6;
    return finish(value, bvec4(bvec3(is_hdr), is_hdr && own_mode != 14u));
}

void main() {
    uvec2 size = uvec2(BLOCK_WIDTH, BLOCK_HEIGHT);
    uvec2 tile = size * uvec2(ASTC_TILE_WIDTH, ASTC_TILE_HEIGHT);
    uvec2 first = gl_WorkGroupID.xy * tile;
    uvec2 end = min(first + tile, uvec2(level.width, level.height));
    for (uint y = first.y + gl_LocalInvocationID.y; y < end.y; y += gl_WorkGroupSize.y) {
        for (uint x = first.x + gl_LocalInvocationID.x; x < end.x; x += gl_WorkGroupSize.x) {
            store_texel(x, y, gl_WorkGroupID.z, decode_texel(load_block(x / size.x, y / size.y), uvec2(x, y) % size));
        }
    }
}
