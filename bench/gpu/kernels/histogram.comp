// A histogram of the brightness of each tile of an image, by atomics on shared memory.
// groups: 1024
// buffer: uint32 2M random
// buffer: uint32 256K
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) writeonly buffer Histograms { uint histograms[]; };
shared uint bins[256];

uint luma(uint pixel) {
    uint r = pixel & 0xff, g = (pixel >> 8) & 0xff, b = (pixel >> 16) & 0xff;
    return (r * 299 + g * 587 + b * 114) / 1000;
}

void main() {
    bins[gl_LocalInvocationIndex] = 0;
    barrier();
    for (uint k = 0; k < 8; k++) {
        uint pixel = pixels[gl_WorkGroupID.x * 2048 + k * 256 + gl_LocalInvocationIndex];
        if (pixel >> 24 != 0) atomicAdd(bins[luma(pixel)], 1);
    }
    barrier();
    histograms[gl_GlobalInvocationID.x] = bins[gl_LocalInvocationIndex];
}
