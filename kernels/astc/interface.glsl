// What the host sees of both ASTC shaders. The defines HDR and TO_IMAGE choose among four builds.
// A workgroup decodes a tile of blocks, and its z is the layer.

#include "../common/block_linear.glsl"
#include "constants.glsl"

layout(constant_id = 0) const uint BLOCK_WIDTH = 4u;
layout(constant_id = 1) const uint BLOCK_HEIGHT = 4u;
layout(constant_id = 2) const bool SRGB = false;  // false in the HDR builds

// Places are counted in blocks and in texels.
layout(push_constant) uniform Parameters {
    uint width;
    uint height;
    uint blocks_start;
    uint blocks_row;
    uint blocks_layer;
    uint gob_shift;  // a block-linear block is 1 << gob_shift GOBs high; or ASTC_LINEAR
    uint texels_start;
    uint texels_row;
    uint texels_layer;
} level;

layout(binding = 0, std430) readonly restrict buffer Blocks { uvec4 blocks[]; };

#if defined(TO_IMAGE) && defined(HDR)
layout(binding = 2, rgba16ui) writeonly restrict uniform uimage2DArray image;
#elif defined(TO_IMAGE)
layout(binding = 2, rgba8ui) writeonly restrict uniform uimage2DArray image;
#elif defined(HDR)
layout(binding = 2, std430) writeonly restrict buffer Texels { uvec2 texels[]; };
#else
layout(binding = 2, std430) writeonly restrict buffer Texels { uint texels[]; };
#endif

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

// A channel is a byte, or in the HDR builds the bits of a half.
void store_texel(uint x, uint y, uvec4 texel) {
#ifdef TO_IMAGE
    imageStore(image, ivec3(x, y, gl_WorkGroupID.z), texel);
#else
    uint index = level.texels_start + gl_WorkGroupID.z * level.texels_layer + x + y * level.texels_row;
#ifdef HDR
    texels[index] = texel.rb + texel.ga * 0x10000u;
#else
    texels[index] = ((texel.a * 256u + texel.b) * 256u + texel.g) * 256u + texel.r;
#endif
#endif
}
