// The largest value in each window of a feature map, with a border.
// groups: 2048
// buffer: float 1M random -1 1
// buffer: float 256K
// push: 128, 128, 3
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { float maps[]; };
layout(binding = 1) writeonly buffer Target { float pooled[]; };
layout(push_constant) uniform Job { int width, height, window; };

void main() {
    int i = int(gl_GlobalInvocationID.x), x = i % (width / 2), y = i / (width / 2) % (height / 2);
    int map = i / (width / 2) / (height / 2);
    float best = -1e30;
    for (int tap = 0; tap < window * window; tap++) {
        int u = 2 * x + tap % window - 1, v = 2 * y + tap / window - 1;
        if (u >= 0 && u < width && v >= 0 && v < height) best = max(best, maps[(map * height + v) * width + u]);
    }
    pooled[i] = best;
}
