// The matrix, the clamp and blending, on words.

int byte_of(uint word, uint index) { return int(word >> index * 8u & 255u); }

// What the outer two colour bytes add to each channel. For YUV those are chroma, which pixels share.
ivec3 outer_terms(Conversion c, int first, int third) {
    return c.offsets.xyz + c.columns[0].xyz * first + c.columns[2].xyz * third;
}

uint finished(Conversion c, ivec3 terms, int second) {
    ASSUME(c.shift >= 8u && c.shift <= 23u && c.range >= 0 && c.range <= 255);
    uvec3 channels = uvec3(max(min(terms + c.columns[1].xyz * second >> c.shift, c.range), 0));
    return c.fill + channels.x * c.places.x + channels.y * c.places.y + channels.z * c.places.z;
}

uint converted_word(Conversion c, uint word) {
    uint bytes = word >> c.colours_at;
    uint alpha = word >> c.alpha_at & 255u;  // mutate-ok: a YUV output has no alpha
    ivec3 terms = outer_terms(c, byte_of(bytes, 0u), byte_of(bytes, 2u));
    return finished(c, terms, byte_of(bytes, 1u)) + alpha * c.places.w;  // mutate-ok: as above
}

uvec4 unpacked(uint word) { return uvec4(word & 255u, word >> 8 & 255u, word >> 16 & 255u, word >> 24); }
uint packed(uvec4 bytes) { return ((bytes.w * 256u + bytes.z) * 256u + bytes.y) * 256u + bytes.x; }

uint blended(uint s, uint below, uint above) {
    uint opacity = job.layers[s].opacity;
    ASSUME(opacity <= 255u);
    // mutate-ok: in a YUV word, alpha is the top byte and needs no mask
    uint cover = ((above >> job.alpha_at & 255u) * opacity + 127u) / 255u;
    bool is_over = job.layers[s].blend == 1u;
    if (is_over) above |= 255u << job.alpha_at;  // mutate-ok: a YUV output has no alpha
    uvec4 sums = unpacked(above) * (is_over ? cover : opacity) + unpacked(below) * (255u - cover);
    return packed(min((sums + 127u) / 255u, 255u)) & job.keep | job.fill;  // mutate-ok: a YUV output has no alpha
}

// Four luma bytes, of words in the order of a 4:2:0 output.
uint luma_of(uvec4 words) {
    uvec4 luma = words & 0xFF00u;
    return luma.x / 256u + luma.y + (luma.z + luma.w * 256u) * 256u;
}

// From the weighted sums down four columns, the means of two quads: both of the first chroma byte, then both of
// the second.
uint mean_chroma(uvec4 columns) {
    uvec2 means = columns.xz * job.chroma_weights.x + columns.yw * job.chroma_weights.y + 0x20002u >> 2 & 0xFF00FFu;
    return means.x + means.y * 256u;
}

uint as_pairs(uint means) { return means & 0xFF0000FFu | (means & 0xFF00u) << 8 | means >> 8 & 0xFF00u; }

// The bytes of a word of luma from column x that are in a target with even edges.
uint luma_mask(uint x) {
    // mutate-ok: edges are even, and a block has at least one half in the target
    return (x >= job.target.left ? 0xFFFFu : 0u) | (x + 2u < job.target.right ? 0xFFFF0000u : 0u);
}
