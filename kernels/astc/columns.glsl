// For the tuned shader: the texels of a tile of 2D blocks, by columns.

const uint ROWS = BLOCK_HEIGHT / ROW_STEP;
const uint MOST_ROWS = 6u;
#define EACH_ROW(r) [[unroll]] for (uint r = 0u; r < MOST_ROWS; ++r) if (r < ROWS)

uint multiplier_at(Column column, uint r, uint entry, uint plane) {
    // The first and last rows lie on rows of the grid. These two cases are only for speed.
    if (ROW_STEP == 1u && r == 0u) return multiplier_of(pair_at(column.top, plane) * column.shares + 0x20000u);
    if (ROW_STEP == 1u && r == ROWS - 1u)
        return multiplier_of(pair_at(column.top + ((entry >> 28) + 1u) * column.pitch, plane) * column.shares +
            0x20000u);
    return infilled(column, entry, plane);
}

// Column `s` of the block in `slot`, from its row `t` on, which is at (x, y) in the image.
void decode_column(uint slot, uint s, uint t, uint x, uint y) {
    uvec2 header = headers[slot];
    uvec4 values[MOST_ROWS];
    uint pattern = 0u;
    [[dont_flatten]] if (header.y == 0u) {
        EACH_ROW(r) values[r] = endpoints[slot];
    } else {
        Column column = column_of(slot, header, s);
        pattern = column.pattern >> 2u * t;
        uvec4 entries[2] = {wide_tables[column.infill + t * 32u], uvec4(0u)};
        if (ROWS > 4u) entries[1] = wide_tables[column.infill + t * 32u + 16u];
        EACH_ROW(r) {
            uint ends = (pattern >> 2u * r * ROW_STEP & 3u) * BLOCKS | slot;
            values[r] = interpolate(endpoints[ends], multiplier_at(column, r, entries[r / 4u][r % 4u], 0u));
        }
        [[dont_flatten]] if (has_second_plane(header)) {
            EACH_ROW(r) {
                uint ends = (pattern >> 2u * r * ROW_STEP & 3u) * BLOCKS | slot;
                values[r] =
                    with_second_plane(values[r], header, ends, multiplier_at(column, r, entries[r / 4u][r % 4u], 1u));
            }
        }
    }
    EACH_ROW(r) values[r] = finished(values[r], slot, pattern >> 2u * r * ROW_STEP & 3u);
    [[dont_flatten]] if (y + (ROWS - 1u) * ROW_STEP < level.height) {
        EACH_ROW(r) store_texel(x, y + r * ROW_STEP, gl_WorkGroupID.z, values[r]);
    } else {
        EACH_ROW(r) if (y + r * ROW_STEP < level.height) store_texel(x, y + r * ROW_STEP, gl_WorkGroupID.z, values[r]);
    }
}

// An invocation keeps its column from one row of blocks to the next.
void decode_columns(uint thread, uvec2 corner) {
    const uint COLUMNS = ASTC_TILE_WIDTH * BLOCK_WIDTH * ROW_STEP;
    uint teams = max(gl_WorkGroupSize.x / COLUMNS, 1u);
    if (thread >= teams * COLUMNS) return;
    [[dont_unroll]] for (uint i = thread % COLUMNS; i < COLUMNS; i += gl_WorkGroupSize.x) {
        uint block = i / (BLOCK_WIDTH * ROW_STEP);
        uint x = corner.x + i / ROW_STEP;
        if (x >= level.width) return;
        [[dont_unroll]] for (uint row = thread / COLUMNS; row < ASTC_TILE_HEIGHT; row += teams) {
            uint y = corner.y + row * BLOCK_HEIGHT + i % ROW_STEP;
            if (y >= level.height) break;
            decode_column(row * ASTC_TILE_WIDTH + block, i / ROW_STEP - block * BLOCK_WIDTH, i % ROW_STEP, x, y);
        }
    }
}
