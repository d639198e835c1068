// The tuned ASTC decoder. docs/internals/astc.md has the identities that it rests on.
//
// First, each block of a tile gets two invocations: one decodes its endpoints into shared memory, and one its
// weights. After a barrier, each invocation takes columns of a block's texels, so that neighbours store
// neighbouring texels. For a BC target it takes 4x4 texels, and encodes them.
//
// With fewer rows of workgroups than of tiles, a workgroup takes several tiles, and loads the blocks of each while
// it works on the one before. The BC builds have no registers to spare for that, and need a workgroup for each.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "interface.glsl"

#include "block.glsl"
#include "sequence.glsl"

// Any number from 64 is right. A multiple of 32 and of a tile's columns is fast.
layout(local_size_x = 128, local_size_x_id = 3) in;

const uint BLOCKS = ASTC_TILE_WIDTH * ASTC_TILE_HEIGHT;
const uint TEXELS = BLOCK_WIDTH * BLOCK_HEIGHT * BLOCK_DEPTH;
const bool VOLUME = BLOCK_DEPTH > 1u;
const bool SMALL = TEXELS < 31u;
const uint PATTERNS = SMALL ? ASTC_SMALL_PARTITIONS : ASTC_PARTITIONS;
const uint PATTERN_WORDS = SMALL ? 6u : 12u;
const uint ROW_STEP = ASTC_ROW_STEP(BLOCK_HEIGHT);

// The size of shared memory decides how many workgroups run at once. A step overruns the weights, and an odd
// stride spreads blocks over the banks.
const uint WEIGHT_STRIDE = TEXELS < 62u ? TEXELS + 5u | 1u : 67u;

// A word for each point of the grid, with its weight from bit 14 and that to its left from bit 0. Those of a second
// plane are 7 bits higher.
shared uint weights[BLOCKS * WEIGHT_STRIDE];
// A word for each channel. LDR: (low << 24) + high - low. HDR: high << 16 | low. Or a block's one colour.
shared uvec4 endpoints[4u * BLOCKS];
// x: the grid's step for one texel across, in 1024ths, and above it the partition pattern's place in the tables.
// y: the infill's place in the tables, a byte for the width of the grid, and then 4 + the second plane's
// channel, if there is one. y is 0 for a block of one colour. volume.glsl has those of a 3D footprint.
shared uvec2 headers[BLOCKS];
#ifdef HDR
// For each partition, a bit if its colour is logarithmic and one if its alpha is; or HALVES.
shared uint kinds[BLOCKS];
const uint HALVES = 0x100u;
#endif

// An entry of the table of block modes.
uint grid_width(uint mode) { return mode & 15u; }
uint grid_height(uint mode) { return mode >> 4 & 15u; }
uint weight_count(uint mode) { return mode >> 8 & 127u; }
uint weight_bits(uint mode) { return mode >> 15 & 127u; }
uint weight_range(uint mode) { return mode >> 22 & 15u; }
uint grid_depth(uint mode) { return mode >> 26 & 15u; }
uint plane_count(uint mode) { return mode >> 30; }
bool fits(uint mode) {
    return grid_width(mode) <= BLOCK_WIDTH && grid_height(mode) <= BLOCK_HEIGHT &&
        (!VOLUME || grid_depth(mode) <= BLOCK_DEPTH);
}

#include "colours.glsl"
#include "texels.glsl"
#ifdef BC
#include "transcode.glsl"
#else
#include "columns.glsl"
#include "volume.glsl"
#endif

uvec4 load_block(uint column, uint row) {
    uint z = gl_WorkGroupID.z;
    uint high = level.gob_shift & 15u;
    if (high == 15u) return blocks[level.blocks_start + z * level.blocks_layer + row * level.blocks_row + column];
    uint deep = level.gob_shift >> 4 & 15u;
    uint slab = (level.gob_shift & 0x100u) != 0u ? z >> deep : z;
    uint slice = (level.gob_shift & 0x100u) != 0u ? z - (slab << deep) : 0u;
    return blocks[level.blocks_start + slab * level.blocks_layer + (slice << high + 5u) +
                  block_linear_row(row, high, level.blocks_row << deep) + block_linear_column(column, high + deep)];
}

void decode_weights(uint slot, uvec4 block, uint mode) {
    if (!fits(mode)) return;
    Range range = load_range(weight_range(mode));
    uvec3 stream = keep_low(bitfieldReverse(block.wzy), weight_bits(mode));
    uint index = 0u;
    uint left = 0u;       // mutate-ok: the first column has no share of it
    uint left_over = 0u;  // mutate-ok: set before it is used
    do {
        // A half has at most 15 bits, so both fit in one word.
        uint halves = bitfieldInsert(stream.x, stream.x >> range.ends.z, 16, 16);
        uvec3 decoded = decode_step(range, uvec3(halves, halves >> range.ends.x, halves >> range.ends.y));
        uvec3 a = bitfieldExtract(decoded, 8, 8);  // mutate-ok: at most 64
        uvec3 b = decoded >> 24;
        bool is_dual = plane_count(mode) == 2u;
        uint at = slot * WEIGHT_STRIDE + (is_dual ? index >> 1 : index);
        // Of two planes, every second step of five starts with the second plane of a point.
        bool starts_late = (index & 1u) != 0u;
        if (is_dual)
            a = starts_late ? uvec3(left_over, a.y, b.x) + uvec3(a.xz, b.y) * 128u
                            : uvec3(a.xz, b.y) + uvec3(a.y, b.xz) * 128u;
        weights[at] = a.x * 0x4000u + left;
        weights[at + 1u] = a.y * 0x4000u + a.x;
        weights[at + 2u] = a.z * 0x4000u + a.y;
        if (is_dual) {
            left = starts_late || range.count == 6u ? a.z : a.y;
        } else {
            weights[at + 3u] = b.x * 0x4000u + a.z;
            weights[at + 4u] = b.y * 0x4000u + b.x;
            weights[at + 5u] = b.z * 0x4000u + b.y;
            left = range.count == 6u ? b.z : b.y;
        }
        left_over = b.y;
        stream = drop_low(stream, range.ends.w);
        index += range.count;
    } while (index < weight_count(mode));
}

uint mode_of(uvec4 block) { return tables[(VOLUME ? ASTC_VOLUME_MODES : ASTC_MODES) + (block.x & 0x7FFu)]; }

void main() {
    uint thread = gl_LocalInvocationID.x;
    uint slot = thread % BLOCKS;
    uint column = gl_WorkGroupID.x * ASTC_TILE_WIDTH + slot % ASTC_TILE_WIDTH;
    // It is past every row for an invocation that has no block.
    uint row = thread < 2u * BLOCKS && column * BLOCK_WIDTH < level.width ? slot / ASTC_TILE_WIDTH : 0x40000000u;
    uint rows = (level.height + BLOCK_HEIGHT - 1u) / BLOCK_HEIGHT;
    uint top = gl_WorkGroupID.y * ASTC_TILE_HEIGHT;
    uvec4 block = uvec4(0u);
    if (top + row < rows) block = load_block(column, top + row);

    [[dont_unroll]] for (;;) {
        if (top + row < rows) {
            if (thread < BLOCKS) {
                decode_colours(slot, block, mode_of(block));
            } else {
                decode_weights(slot, block, mode_of(block));
            }
        }
        barrier();
        uvec2 corner = uvec2(gl_WorkGroupID.x * ASTC_TILE_WIDTH * BLOCK_WIDTH, top * BLOCK_HEIGHT);
#ifdef BC
        transcode_tile(thread, corner);
        break;
#else
        top += gl_NumWorkGroups.y * ASTC_TILE_HEIGHT;
        if (top + row < rows) block = load_block(column, top + row);
        if (VOLUME) {
            decode_volumes(thread, corner);
        } else {
            decode_columns(thread, corner);
        }
        if (top >= rows) break;
        barrier();
#endif
    }
}
