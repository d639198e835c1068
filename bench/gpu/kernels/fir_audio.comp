// A filter over 16-bit samples, whose number of taps the host specializes. An invocation makes four samples.
// groups: 2048
// buffer: int16 1048640 random -20000 20000
// buffer: int32 64 random -3000 3000
// buffer: int16 1M
// constants: 24
#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 128) in;
layout(constant_id = 0) const int TAPS = 8;
layout(binding = 0) readonly buffer Dry { int16_t dry[]; };
layout(binding = 1) readonly buffer Taps { int taps[]; };
layout(binding = 2) writeonly buffer Wet { int16_t wet[]; };

void main() {
    for (int s = 0; s < 4; s++) {
        int at = int(gl_GlobalInvocationID.x) * 4 + s, sum = 1 << 14;
        for (int t = 0; t < TAPS; t++) sum += int(dry[at + t]) * taps[t];
        sum >>= 15;
        if (sum > 32767) sum = 32767;
        else if (sum < -32768) sum = -32768;
        wet[at] = int16_t(sum);
    }
}
