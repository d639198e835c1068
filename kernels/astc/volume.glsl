// For the tuned shader: the texels of a tile of 3D blocks. A header has the block's mode in x. Its y has the
// block's partition count and seed, a 1 in bit 16, and the second plane as for a 2D block.

// For each partition, a byte of its plane's slope along each axis, and of its height at 0.
uvec4 partition_planes(uint count_and_seed) {
    uint count = (count_and_seed & 3u) + 1u;
    uint seed = count_and_seed >> 2 & 0x3FFu;
    uint p = seed + (count - 1u) * 1024u;
    p = (p ^ p >> 15) * 0xEEDE0891u;
    p = (p ^ p >> 5) * 0x10001u;
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    p ^= p >> 17;
    uvec2 shifts = uvec2((seed & 2u) != 0u ? 4u : 5u, count == 3u ? 6u : 5u);
    if ((seed & 1u) == 0u) shifts = shifts.yx;
    uvec4 x = uvec4(p) >> uvec4(0u, 8u, 16u, 24u) & 15u;
    uvec4 y = uvec4(p) >> uvec4(4u, 12u, 20u, 28u) & 15u;
    uvec4 z = uvec4(p >> 26, p >> 30 | p << 2, p >> 18, p >> 22) & 15u;
    uvec4 slopes = (x * x >> shifts.x) + (y * y >> shifts.y << 8) +
        (z * z >> ((seed & 16u) != 0u ? shifts.x : shifts.y) << 16);
    uvec4 planes = slopes * (SMALL ? 2u : 1u) + (uvec4(p) >> uvec4(14u, 10u, 6u, 2u) << 24);
    return mix(uvec4(0u), planes, lessThan(uvec4(0u, 1u, 2u, 3u), uvec4(count)));
}

uint partition_at(uvec4 planes, uvec3 at) {
    uvec4 heights = (planes & 255u) * at.x + (planes >> 8 & 255u) * at.y + (planes >> 16 & 255u) * at.z +
        (planes >> 24) & 63u;
    uvec4 ranks = heights * 4u + uvec4(3u, 2u, 1u, 0u);
    return ~max(max(ranks.x, ranks.y), max(ranks.z, ranks.w)) & 3u;
}

// The four corners of the simplex around a texel, as words of `weights`, and their shares. A corner with no share
// may be past the grid, so it is moved onto it.
void simplex(uint slot, uint mode, uvec3 at, out uvec4 corners, out uvec4 shares) {
    const uvec3 SIDES = uvec3(BLOCK_WIDTH, BLOCK_HEIGHT, BLOCK_DEPTH);
    uvec3 grid = uvec3(grid_width(mode), grid_height(mode), grid_depth(mode));
    uvec3 place = (1024u + SIDES / 2u) / max(SIDES - 1u, 1u) * at * (grid - 1u) + 32u >> 6;
    uvec3 strides = uvec3(1u, grid.x, grid.x * grid.y);
    uvec3 firsts = (place >> 4) * strides;
    uvec3 keys = (place & 15u) * 256u + strides;
    uint most = max(keys.x, max(keys.y, keys.z));
    uint least = min(keys.x, min(keys.y, keys.z));
    uvec3 sorted = uvec3(most, keys.x + keys.y + keys.z - most - least, least);
    uvec3 steps = sorted & 255u;
    corners = firsts.x + firsts.y + firsts.z + uvec4(0u, steps.x, steps.x + steps.y, steps.x + steps.y + steps.z);
    corners = slot * WEIGHT_STRIDE + min(corners, strides.z * grid.z - 1u);
    shares = uvec4(16u, sorted >> 8) - uvec4(sorted >> 8, 0u);
}

uint simplex_multiplier(uvec4 corners, uvec4 shares, uint plane) {
    uint sums = 0x20000u;
    [[unroll]] for (uint i = 0u; i < 4u; ++i) sums += pair_at(corners[i], plane) * shares[i];
    return multiplier_of(sums);
}

// An invocation takes the texels behind each other.
void decode_volumes(uint thread, uvec2 corner) {
    const uint COLUMNS = ASTC_TILE_WIDTH * BLOCK_WIDTH;
    uint front = gl_WorkGroupID.z * BLOCK_DEPTH;
    uint slices = min(BLOCK_DEPTH, (level.gob_shift >> 12) - front);
    [[dont_unroll]] for (uint i = thread; i < COLUMNS * ASTC_TILE_HEIGHT * BLOCK_HEIGHT; i += gl_WorkGroupSize.x) {
        uint x = i % COLUMNS;
        uint y = i / COLUMNS;
        if (corner.x + x >= level.width || corner.y + y >= level.height) continue;
        uint slot = y / BLOCK_HEIGHT * ASTC_TILE_WIDTH + x / BLOCK_WIDTH;
        uvec2 header = headers[slot];
        uvec4 planes = partition_planes(header.y);
        [[dont_unroll]] for (uint z = 0u; z < slices; ++z) {
            uvec3 at = uvec3(x % BLOCK_WIDTH, y % BLOCK_HEIGHT, z);
            uint part = partition_at(planes, at);
            uvec4 value = endpoints[part * BLOCKS | slot];
            if (header.y != 0u) {
                uvec4 corners, shares;
                simplex(slot, header.x, at, corners, shares);
                value = interpolate(value, simplex_multiplier(corners, shares, 0u));
                if (has_second_plane(header))
                    value =
                        with_second_plane(value, header, part * BLOCKS | slot, simplex_multiplier(corners, shares, 1u));
            }
            store_texel(corner.x + x, corner.y + y, front + z, finished(value, slot, part));
        }
    }
}
