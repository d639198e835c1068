// What the host sees of both ASTC shaders. A workgroup decodes a tile of blocks, and its z is the layer, or the
// slice of blocks. Defines choose among the builds:
// - HDR makes halves, and RGB9E5 with it packs those.
// - BC is 1, 3 or 7, or 6 with HDR, and writes blocks of 4x4 in the place of texels.
// - TO_IMAGE writes to an image of integers, or with UNORM to one of those.

#include "../common/block_linear.glsl"
#include "constants.glsl"

layout(constant_id = 0) const uint BLOCK_WIDTH = 4u;
layout(constant_id = 1) const uint BLOCK_HEIGHT = 4u;
layout(constant_id = 2) const bool SRGB = false;  // false in the HDR builds
layout(constant_id = 4) const uint BLOCK_DEPTH = 1u;
layout(constant_id = 5) const bool LDR_HALVES = false;  // an HDR build decodes by the LDR profile

// Places are counted in blocks and in texels.
layout(push_constant) uniform Parameters {
    uint width;
    uint height;
    uint blocks_start;
    uint blocks_row;
    uint blocks_layer;  // or from one slab of slices to the next
    // ASTC_LINEAR; or a block-linear block is 1 << (bits 0 to 3) GOBs high and 1 << (bits 4 to 7) deep, and bit 8
    // says that z counts slices. For a 3D footprint, the bits from 12 up are the depth in texels.
    uint gob_shift;
    uint texels_start;
    uint texels_row;
    uint texels_layer;
} level;

layout(binding = 0, std430) readonly restrict buffer Blocks { uvec4 blocks[]; };

#if defined(BC) && BC != 1
#define IMAGE_FORMAT rgba32ui
#define Element uvec4
#elif defined(BC)
#define IMAGE_FORMAT rg32ui
#define Element uvec2
#elif defined(RGB9E5)
#define IMAGE_FORMAT r32ui
#define Element uint
#elif defined(HDR)
#define IMAGE_FORMAT rgba16ui
#define Element uvec2
#else
#define IMAGE_FORMAT rgba8ui
#define Element uint
#endif

#if defined(UNORM)
layout(binding = 2, rgba8) writeonly restrict uniform image2DArray image;
#elif defined(TO_IMAGE)
layout(binding = 2, IMAGE_FORMAT) writeonly restrict uniform uimage2DArray image;
#else
layout(binding = 2, std430) writeonly restrict buffer Texels { Element texels[]; };
#endif

// A channel is a byte, or in the HDR builds the bits of a half. RGB9E5 and BC blocks come packed.
void store_texel(uint x, uint y, uint z, uvec4 texel) {
#if defined(UNORM)
    imageStore(image, ivec3(x, y, z), vec4(texel) * (1.0 / 255.0));
#elif defined(TO_IMAGE)
    imageStore(image, ivec3(x, y, z), texel);
#else
    uint index = level.texels_start + z * level.texels_layer + x + y * level.texels_row;
#if defined(BC) || defined(RGB9E5)
    texels[index] = Element(texel);
#elif defined(HDR)
    texels[index] = texel.rb + texel.ga * 0x10000u;
#else
    texels[index] = ((texel.a * 256u + texel.b) * 256u + texel.g) * 256u + texel.r;
#endif
#endif
}
