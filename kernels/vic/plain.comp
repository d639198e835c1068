// The VIC compositor, written plainly: an invocation composes two by two pixels, one at a time, with every slot
// in order. It is the yardstick for vic.comp, and its parameters are the job as the resolver leaves it.
#version 450
#extension GL_GOOGLE_include_directive : require

#include <whittle/assume.glsl>

#include "plain_parameters.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0, std140) uniform Block { PlainJob job; };
layout(binding = 1, std430) readonly buffer Sources { uint sources[]; };
layout(binding = 2, std430) buffer Output { uint written[]; };

uint address(PlainImage image, uint plane, uint x, uint y) {
    uint start = image.starts[plane];
    uint pitch = image.pitches[plane];
    if (image.block_gobs == 0u) return start + y * pitch + x;
    uint block_rows = image.block_gobs * 8u;
    uint gob = x / 64u * image.block_gobs + y % block_rows / 8u;
    uint within = x % 64u / 32u * 256u + y % 8u / 2u * 64u + x % 32u / 16u * 32u + y % 2u * 16u + x % 16u;
    return start + y / block_rows * block_rows * pitch + gob * 512u + within;
}

// Where a channel of a YUV pixel is.
uint yuv_address(PlainImage image, uint x, uint y, uint channel) {
    uint second = image.bytes[channel] / 2u;
    if (channel == 0u) return address(image, 0u, x, y);
    if (image.plane_count == 2u) return address(image, 1u, x / 2u * 2u + second, y / 2u);
    return address(image, 1u + second, x / 2u, y / 2u);
}

uvec4 load_pixel(PlainImage image, uint x, uint y) {
    if (image.plane_count == 1u) return uvec4(sources[address(image, 0u, x * 4u, y) / 4u]) >> image.bytes * 8u & 255u;
    uvec4 pixel = uvec4(255u);
    for (uint c = 0u; c < 3u; ++c) {
        uint at = yuv_address(image, x, y, c);
        pixel[c] = sources[at / 4u] >> at % 4u * 8u & 255u;
    }
    return pixel;
}

void store_byte(uint at, uint value) {
    atomicAnd(written[at / 4u], ~(255u << at % 4u * 8u));
    atomicOr(written[at / 4u], value << at % 4u * 8u);
}

ivec4 weights_of(int taps, int t) {
    if (taps == 1) return ivec4(256, 0, 0, 0);
    if (taps == 2) return ivec4(256 - t, t, 0, 0);
    int before = -t * t * t + 512 * t * t - 65536 * t + 65536 >> 17;
    int after = -3 * t * t * t + 1024 * t * t + 65536 * t + 65536 >> 17;
    int beyond = t * t * t - 256 * t * t + 65536 >> 17;
    return ivec4(before, 256 - before - after - beyond, after, beyond);
}

uvec4 sample_slot(PlainSlot slot, ivec2 at) {
    ivec2 taps = slot.taps.xy;
    ivec2 position = slot.origin_and_step.xy + at * slot.origin_and_step.zw - (taps - 1) * 32768;
    ivec4 across = weights_of(taps.x, position.x >> 8 & 255);
    ivec4 down = weights_of(taps.y, position.y >> 8 & 255);
    ivec4 sums = ivec4(32768);
    for (int j = 0; j < taps.y; ++j) {
        for (int i = 0; i < taps.x; ++i) {
            uvec2 source = uvec2(clamp((position >> 16) + ivec2(i, j), slot.readable.xy, slot.readable.zw));
            sums += ivec4(load_pixel(slot.image, source.x, source.y)) * across[i] * down[j];
        }
    }
    uvec4 pixel = uvec4(clamp(sums >> 16, 0, 255));
    if (slot.alpha >= 0) pixel.a = uint(slot.alpha);
    return pixel;
}

uvec4 convert(PlainColours colours, uvec4 pixel) {
    ASSUME(colours.shift <= 15u && colours.low <= 1023u && colours.high <= 1023u);
    ivec3 samples = ivec3(pixel.rgb << 2);
    for (int c = 0; c < 3; ++c) {
        ivec4 row = colours.rows[c];
        int level = (row.x * samples.x + row.y * samples.y + row.z * samples.z >> colours.shift) + row.w >> 8;
        pixel[c] = uint(min(max(level, int(colours.low)), int(colours.high))) >> 2;
    }
    return pixel;
}

uvec4 blend(PlainSlot slot, uvec4 below, uvec4 above) {
    if (slot.blend == 0u) return above;
    uint cover = (above.a * slot.opacity + 127u) / 255u;
    uvec4 added = slot.blend == 1u ? uvec4(above.rgb, 255u) * cover : above * slot.opacity;
    return min((added + below * (255u - cover) + 127u) / 255u, 255u);
}

uvec4 compose(ivec2 at) {
    uvec4 pixel = job.background;
    ASSUME(job.slot_count <= 8u);
    for (uint s = 0u; s < job.slot_count; ++s) {
        PlainSlot slot = job.slots[s];
        if (all(greaterThanEqual(at, slot.shown.xy)) && all(lessThan(at, slot.shown.zw)))
            pixel = blend(slot, pixel, convert(slot.colours, sample_slot(slot, at)));
    }
    if (job.alpha >= 0) pixel.a = uint(job.alpha);
    return convert(job.colours, pixel);
}

void main() {
    ivec2 corner = job.target.xy / 2 * 2 + ivec2(gl_GlobalInvocationID.xy) * 2;
    if (any(greaterThanEqual(corner, job.target.zw))) return;
    uvec4 sums = uvec4(2u);
    for (int i = 0; i < 4; ++i) {
        uvec2 at = uvec2(clamp(corner + ivec2(i % 2, i / 2), job.target.xy, job.target.zw - 1));
        uvec4 pixel = compose(ivec2(at));
        sums += pixel;
        if (job.image.plane_count == 1u) {
            pixel <<= job.image.bytes * 8u;
            written[address(job.image, 0u, at.x * 4u, at.y) / 4u] = pixel.r | pixel.g | pixel.b | pixel.a;
        } else {
            store_byte(yuv_address(job.image, at.x, at.y, 0u), pixel[0]);
        }
    }
    for (uint c = 1u; c < 3u && job.image.plane_count > 1u; ++c)
        store_byte(yuv_address(job.image, uint(corner.x), uint(corner.y), c), sums[c] / 4u);
}
