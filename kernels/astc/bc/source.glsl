// What the BC encoders are given. The files of this folder are also C++, and use only integers, so that the CPU
// and every device write the same bytes.

#define EACH_TEXEL(i) UNROLL for (uint i = 0u; i < 16u; ++i)

// By rows. A channel is a byte, or for BC6H the bits of a half.
uint even[16];  // red, and blue from bit 16
uint odd[16];   // green and alpha

// What the ASTC blocks say.
uint other_partitions;  // a bit for each texel that is not in the first one's block and partition
uint second_plane;      // 4 + the channel that has its own weights in the first texel's block, or 0

ivec4 channels_of(uint even_word, uint odd_word) {
    return ivec4(even_word & 0xFFFFu, odd_word & 0xFFFFu, even_word >> 16, odd_word >> 16);
}

int sum_of(ivec4 v) { return v.x + v.y + v.z + v.w; }

// A block is built from its top. `count` is from 0 to 31.
uvec4 pushed(uvec4 block, uint value, uint count) {
    uvec4 carries = block >> 1u >> (31u - count);
    return (block << count) | uvec4(value, carries.x, carries.y, carries.z);
}

// Eight indices of 4 bits each, in `bits` each.
uint narrowed(uint indices, uint bits) {
    indices = (indices & 0x0F0F0F0Fu) | (indices & 0xF0F0F0F0u) >> (4u - bits);
    indices = (indices & 0x00FF00FFu) | (indices & 0xFF00FF00u) >> (8u - 2u * bits);
    return (indices & 0xFFFFu) | (indices & 0xFFFF0000u) >> (16u - 4u * bits);
}

// Takes out a bit that is 0.
uint without_bit(uint value, uint bit) { return value - (value >> 1u >> bit << bit); }

// The first index, and that of `anchor` unless it is 0, lose their top bit.
uvec4 pushed_indices(uvec4 block, uvec2 indices, uint bits, uint anchor) {
    uint low = narrowed(indices.x, bits);
    uint high = narrowed(indices.y, bits);
    uint spare = anchor % 8u * bits + bits - 1u;
    bool is_low = anchor != 0u && anchor < 8u;
    uint high_bits = 8u * bits - (anchor >= 8u ? 1u : 0u);
    if (anchor >= 8u) high = without_bit(high, spare);
    if (is_low) low = without_bit(low, spare);
    block = pushed(pushed(block, high >> 1u, high_bits - 1u), high & 1u, 1u);
    return pushed(block, without_bit(low, bits - 1u), 8u * bits - (is_low ? 2u : 1u));
}
