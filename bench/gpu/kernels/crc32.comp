// The CRC-32 of each 64-byte packet, four bits at a time, from a constant table.
// groups: 1024
// buffer: uint32 2M random
// buffer: uint32 128K
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Packets { uint packets[]; };
layout(binding = 1) writeonly buffer Checksums { uint checksums[]; };

const uint REMAINDERS[16] = {
    0x00000000u, 0x1DB71064u, 0x3B6E20C8u, 0x26D930ACu, 0x76DC4190u, 0x6B6B51F4u, 0x4DB26158u, 0x5005713Cu,
    0xEDB88320u, 0xF00F9344u, 0xD6D6A3E8u, 0xCB61B38Cu, 0x9B64C2B0u, 0x86D3D2D4u, 0xA00AE278u, 0xBDBDF21Cu
};

void main() {
    uint crc = ~0u;
    for (uint w = 0; w < 16; w++) {
        crc ^= packets[gl_GlobalInvocationID.x * 16 + w];
        for (int nibble = 0; nibble < 8; nibble++) crc = (crc >> 4) ^ REMAINDERS[crc & 15];
    }
    checksums[gl_GlobalInvocationID.x] = ~crc;
}
