// Attention over a short window, with a running softmax. An invocation holds one query of a small head.
// groups: 512
// buffer: float 1M random -1 1
// buffer: float 64K random -1 1
// buffer: float 1M
// push: 48, 0.177
// constants: 32
#version 450
#extension GL_EXT_control_flow_attributes : enable
layout(local_size_x = 64) in;
layout(constant_id = 0) const int HEAD = 16;
layout(binding = 0) readonly buffer Queries { float queries[]; };
layout(binding = 1) readonly buffer Memory { float keys_and_values[]; };
layout(binding = 2) writeonly buffer Results { float results[]; };
layout(push_constant) uniform Window { int keys; float scale; } window;

void main() {
    int id = int(gl_GlobalInvocationID.x);
    float query[HEAD], mixed[HEAD];
    [[unroll]] for (int d = 0; d < HEAD; d++) {
        query[d] = queries[id * HEAD + d] * window.scale;
        mixed[d] = 0.0;
    }
    float peak = -1e30, total = 0.0;
    for (int j = 0; j < window.keys; j++) {
        int at = (int(gl_WorkGroupID.x) + j) * 2 * HEAD;
        float score = 0.0;
        [[unroll]] for (int d = 0; d < HEAD; d++) score += query[d] * keys_and_values[at + d];
        float higher = max(peak, score), fade = exp(peak - higher), weight = exp(score - higher);
        [[unroll]] for (int d = 0; d < HEAD; d++) mixed[d] = mixed[d] * fade + weight * keys_and_values[at + HEAD + d];
        total = total * fade + weight;
        peak = higher;
    }
    [[unroll]] for (int d = 0; d < HEAD; d++) results[id * HEAD + d] = mixed[d] / total;
}
