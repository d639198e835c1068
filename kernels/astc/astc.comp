// The tuned ASTC decoder. docs/internals/astc.md has the identities that it rests on.
//
// First, each block of the tile gets two or three invocations: one decodes its endpoints into shared memory, and
// the rest its weights. After the one barrier, each invocation takes columns of a block's texels, so that
// neighbours store neighbouring texels.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require

#include "interface.glsl"

#include "block.glsl"
#include "sequence.glsl"

// Any number from 96 is right. A multiple of 32 is fast.
layout(local_size_x = 128, local_size_x_id = 3) in;

const uint BLOCKS = ASTC_TILE_WIDTH * ASTC_TILE_HEIGHT;
const bool SMALL = BLOCK_WIDTH * BLOCK_HEIGHT < 31u;
const uint PATTERNS = SMALL ? ASTC_SMALL_PARTITIONS : ASTC_PARTITIONS;
const uint PATTERN_WORDS = SMALL ? 6u : 12u;

// A GPU stores an image fastest in pairs of rows. Tall blocks have enough rows to share among two invocations.
const uint ROW_STEP = BLOCK_HEIGHT >= 8u ? 2u : 1u;
// Two invocations share a large block's weights.
const uint WEIGHT_PARTS = BLOCK_WIDTH * BLOCK_HEIGHT >= 48u ? 2u : 1u;

// The size of shared memory decides how many workgroups run at once. A step overruns the weights, and an odd
// stride spreads blocks over the banks.
const uint WEIGHT_STRIDE = BLOCK_WIDTH * BLOCK_HEIGHT < 62u ? BLOCK_WIDTH * BLOCK_HEIGHT + 5u | 1u : 67u;

// A word for each point of the grid, with a second plane's weight in its high half.
shared uint weights[BLOCKS * WEIGHT_STRIDE];
// A word for each channel. LDR: (low << 24) + high - low. HDR: high << 16 | low.
shared uvec4 endpoints[4u * BLOCKS];
// x: the grid's steps for one texel across and down, in 1024ths. y: a byte for the grid's width, one with a bit
// for the second plane's channel, and the partition pattern's place in the tables.
shared uvec2 headers[BLOCKS];
#ifdef HDR
// For each partition, a bit if its colour is logarithmic and one if its alpha is; or HALVES.
shared uint kinds[BLOCKS];
const uint HALVES = 0x100u;
#endif

// An entry of the table of block modes.
uint grid_width(uint mode) { return mode & 15u; }
uint grid_height(uint mode) { return mode >> 4 & 15u; }
uint weight_count(uint mode) { return bitfieldExtract(mode, 8, 8); }  // mutate-ok: at most 64
uint weight_bits(uint mode) { return bitfieldExtract(mode, 16, 8); }  // mutate-ok: at most 96
uint weight_range(uint mode) { return mode >> 24 & 15u; }  // mutate-ok: bit 28 is 0
uint plane_count(uint mode) { return mode >> 30; }
bool fits(uint mode) { return grid_width(mode) <= BLOCK_WIDTH && grid_height(mode) <= BLOCK_HEIGHT; }

#include "colours.glsl"
#include "texels.glsl"

void decode_weights(uint slot, uvec4 block, uint mode, uint part) {
    uint first = slot * WEIGHT_STRIDE;
    if (!fits(mode)) {
        // mutate-ok: between equal endpoints, any weight will do
        if (part == 0u) weights[first] = weights[first + 1u] = 0u;  // all that a block of one colour reads
        return;
    }
    Range range = load_range(weight_range(mode));
    uvec3 stream = keep_low(bitfieldReverse(block.wzy), weight_bits(mode));
    uint index = 0u;
    uint end = weight_count(mode);
    if (WEIGHT_PARTS == 2u) {
        // The first part takes about half, in pairs of steps, and leaves the second something.
        uint steps = (end + 8u) * 3u >> 6 << 1;  // mutate-ok: the split may fall elsewhere
        if (part == 0u) {
            if (steps == 0u) return;
            end = steps * range.count;
        } else {
            for (; steps != 0u; --steps, index += range.count) stream = drop_low(stream, range.ends.w);
        }
    }

    uint left_over = 0u;  // mutate-ok: set before it is used
    do {
        // A half has at most 15 bits, so both fit in one word.
        uint halves = bitfieldInsert(stream.x, stream.x >> range.ends.z, 16, 16);
        uvec3 decoded = decode_step(range, uvec3(halves, halves >> range.ends.x, halves >> range.ends.y));
        uvec3 a = bitfieldExtract(decoded, 8, 8);  // mutate-ok: at most 64
        uvec3 b = decoded >> 24;
        [[dont_flatten]] if (plane_count(mode) == 1u) {
            uint at = first + index;
            weights[at] = a.x;
            weights[at + 1u] = a.y;
            weights[at + 2u] = a.z;
            weights[at + 3u] = b.x;
            weights[at + 4u] = b.y;
            if (range.count == 6u) weights[at + 5u] = b.z;
        } else {
            // Every second step of five starts with the second plane of a point.
            uvec3 points = (index & 1u) == 0u ? uvec3(a.xz, b.y) + uvec3(a.y, b.xz) * 0x10000u
                                              : uvec3(left_over, a.y, b.x) + uvec3(a.xz, b.y) * 0x10000u;
            uint at = first + (index >> 1);
            weights[at] = points.x;
            weights[at + 1u] = points.y;
            weights[at + 2u] = points.z;
            left_over = b.y;
        }
        stream = drop_low(stream, range.ends.w);
        index += range.count;
    } while (index < end);
    // The last column reads the point to its right, times 0.
    // mutate-ok: any value will do
    if (part == WEIGHT_PARTS - 1u) weights[first + grid_width(mode) * grid_height(mode)] = 0u;
}

void main() {
    uint thread = gl_LocalInvocationID.x;
    uvec2 tile = gl_WorkGroupID.xy * uvec2(ASTC_TILE_WIDTH, ASTC_TILE_HEIGHT);

    uint role = thread / BLOCKS;  // mutate-ok: any 32 neighbours cover the slots
    uint slot = thread % BLOCKS;
    uint column = tile.x + slot % ASTC_TILE_WIDTH;
    uint row = tile.y + slot / ASTC_TILE_WIDTH;
    if (role <= WEIGHT_PARTS && column * BLOCK_WIDTH < level.width && row * BLOCK_HEIGHT < level.height) {
        uvec4 block = load_block(column, row);
        uint mode = tables[ASTC_MODES + (block.x & 0x7FFu)];
        if (role == 0u) {
            decode_colours(slot, block, mode);
        } else {
            decode_weights(slot, block, mode, role - 1u);
        }
    }
    barrier();

    [[dont_unroll]] for (uint i = thread; i < BLOCKS * BLOCK_WIDTH * ROW_STEP; i += gl_WorkGroupSize.x) {
        slot = i / (BLOCK_WIDTH * ROW_STEP);
        uint s = i / ROW_STEP - slot * BLOCK_WIDTH;
        uint t = i % ROW_STEP;
        uint x = (tile.x + slot % ASTC_TILE_WIDTH) * BLOCK_WIDTH + s;
        uint y = (tile.y + slot / ASTC_TILE_WIDTH) * BLOCK_HEIGHT + t;
        if (x < level.width && y < level.height) decode_column(slot, s, t, x, y);
    }
}
