// For the tuned shader: a tile of 2D blocks to BC blocks, with no texel stored between.

#include <whittle/portable.glsl>

#define UNROLL [[unroll]]
#define NO_UNROLL [[dont_unroll]]

#include "bc/source.glsl"
#if BC == 6
#include "bc/bc6h.glsl"
#else
#include "bc/line.glsl"
#endif
#if BC == 7
#include "bc/bc7.glsl"
#elif BC != 6
#include "bc/bc1.glsl"
#endif

// So many rows of a BC block are always in one ASTC block.
const uint SHARED_ROWS = BLOCK_HEIGHT % 4u == 0u ? 4u : BLOCK_HEIGHT % 2u == 0u ? 2u : 1u;

// Row `t` of a column. `label` tells the tile's partitions apart.
uvec4 texel_at(uint slot, uvec2 header, Column column, uint t, out uint label) {
    label = slot;
    if (header.y == 0u) return finished(endpoints[slot], slot, 0u);
    uint r = t / ROW_STEP;
    uint entry =
        tables[(column.infill + t % ROW_STEP * 32u) * 4u + r + (BLOCK_HEIGHT / ROW_STEP > 4u ? r / 4u * 60u : 0u)];
    uint part = column.pattern >> 2u * t & 3u;
    label = part * BLOCKS | slot;
    uvec4 value = interpolate(endpoints[label], infilled(column, entry, 0u));
    [[dont_flatten]] if (has_second_plane(header))
        value = with_second_plane(value, header, label, infilled(column, entry, 1u));
    return finished(value, slot, part);
}

// A texel past the image repeats the last one in it.
void gather(uint left, uint top, uvec2 last) {
    uint first_label = 0u;
    other_partitions = 0u;
    EACH_TEXEL(i) even[i] = odd[i] = 0u;
    NO_UNROLL for (uint across = 0u; across < 4u; ++across) {
        uint x = min(left + across, last.x);
        uint slot, block_top;
        uvec2 header;
        Column column;
        other_partitions >>= 1;
        UNROLL for (uint row = 0u; row < 4u; ++row) {
            uint y = min(top + row, last.y);
            if (row == 0u || row % SHARED_ROWS == 0u) {
                block_top = y / BLOCK_HEIGHT * BLOCK_HEIGHT;
                slot = y / BLOCK_HEIGHT * ASTC_TILE_WIDTH + x / BLOCK_WIDTH;
                header = headers[slot];
                column = column_of(slot, header, x % BLOCK_WIDTH);
            }
            uint label;
            uvec4 texel = texel_at(slot, header, column, y - block_top, label);
            UNROLL for (uint i = row * 4u; i < row * 4u + 3u; ++i) {
                even[i] = even[i + 1u];
                odd[i] = odd[i + 1u];
            }
            even[row * 4u + 3u] = texel.r + texel.b * 0x10000u;
            odd[row * 4u + 3u] = texel.g + texel.a * 0x10000u;
            if (row == 0u && across == 0u) first_label = label;
            if (label != first_label) other_partitions |= 8u << row * 4u;
        }
    }
    second_plane = headers[first_label % BLOCKS].y >> 24;
}

void transcode_tile(uint thread, uvec2 corner) {
    const uint COLUMNS = ASTC_TILE_WIDTH * BLOCK_WIDTH / 4u;
    uvec2 last = uvec2(level.width, level.height) - 1u - corner;
    NO_UNROLL for (uint i = thread; i < COLUMNS * ASTC_TILE_HEIGHT * BLOCK_HEIGHT / 4u; i += gl_WorkGroupSize.x) {
        uint x = i % COLUMNS * 4u;
        uint y = i / COLUMNS * 4u;
        if (x > last.x || y > last.y) continue;
        gather(x, y, last);
#if BC == 1
        uvec4 block = uvec4(encode_bc1(true), 0u, 0u);
#elif BC == 3
        uvec4 block = uvec4(encode_bc3_alpha(), encode_bc1(false));
#elif BC == 6
        uvec4 block = encode_bc6h();
#else
        uvec4 block = encode_bc7();
#endif
        store_texel((corner.x + x) / 4u, (corner.y + y) / 4u, gl_WorkGroupID.z, block);
    }
}
