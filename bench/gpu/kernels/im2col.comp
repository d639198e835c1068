// Unfolds the patches of an image into columns, for a convolution. Every size is a push constant.
// groups: 1080
// buffer: float 245760 random -1 1
// buffer: float 2211840
// push: 80, 48, 64, 3, 1, 1, 2211840
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Image { float image[]; };
layout(binding = 1) writeonly buffer Columns { float columns[]; };
layout(push_constant) uniform Convolution { int width, height, channels, kernel, stride, padding, count; } c;

const int PER_THREAD = 8;

void main() {
    for (int n = 0; n < PER_THREAD; ++n) {
        int i = (int(gl_WorkGroupID.x) * PER_THREAD + n) * 256 + int(gl_LocalInvocationID.x);
        if (i >= c.count) continue;
        int kx = i % c.kernel;
        int ky = i / c.kernel % c.kernel;
        int channel = i / (c.kernel * c.kernel) % c.channels;
        int pixel = i / (c.kernel * c.kernel * c.channels);
        int x = pixel % c.width * c.stride + kx - c.padding;
        int y = pixel / c.width * c.stride + ky - c.padding;
        if (x < 0 || x >= c.width || y < 0 || y >= c.height)
            columns[i] = 0.0;
        else
            columns[i] = image[(channel * c.height + y) * c.width + x];
    }
}
