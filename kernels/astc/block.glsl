// The parts of a block that both shaders decode in the same way: void extents, and all that is HDR.

bool is_hdr_mode(uint mode) { return (0xC88Cu >> mode & 1u) != 0u; }

// Whether the block is a void extent that this build can decode.
bool is_legal_void_extent(uvec4 block) {
    uint low_s = block.x >> 12 & 0x1FFFu;
    uint high_s = block.x >> 25 | (block.y & 0x3Fu) << 7;
    uint low_t = block.y >> 6 & 0x1FFFu;
    uint high_t = block.y >> 19;
    bool bounds = (low_s < high_s && low_t < high_t) || (low_s & high_s & low_t & high_t) == 0x1FFFu;
#ifdef HDR
    return (block.x & 0xDFFu) == 0xDFCu && bounds;
#else
    return (block.x & 0xFFFu) == 0xDFCu && bounds;
#endif
}

uvec4 void_extent_colour(uvec4 block) { return uvec4(block.z, block.z >> 16, block.w, block.w >> 16) & 0xFFFFu; }

#ifdef HDR

// value / 65536, rounded toward zero; but 65535 is 1.
uint half_from_unorm(uint value) {
    // mutate-ok: bit 0 is never the highest
    uint top = uint(findMSB(value | 4u));  // a subnormal has the scale of the smallest normal
    return value == 0xFFFFu ? 0x3C00u : (top - 2u << 10) + (value << 10 >> top);
}

// The three lines of the mantissa's curve are the largest of each other in turn.
uint half_from_logarithm(uint value) {
    int m = int(value & 0x7FFu);
    // mutate-ok: nothing is negative
    return min((value >> 11 << 10) + uint(max(3 * m, max(4 * m - 512, 5 * m - 2048)) >> 3), 0x7BFFu);
}

// Bit `from` of `value`, moved to bit `to`, in the sub-modes that are set in `modes`.
// mutate-ok: nothing is negative
int spare_bit(int value, int from, int to, int modes, int mode) { return (value >> from & modes >> mode & 1) << to; }

ivec3 major_first(ivec3 colour, int major) { return major == 1 ? colour.yxz : major == 2 ? colour.zyx : colour; }

void hdr_scaled(ivec4 v, out ivec3 low, out ivec3 high) {
    int mode = v.x >> 6;  // mutate-ok: nothing is negative
    int major = v.y >> 7 | v.z >> 7 << 1;  // mutate-ok: nothing is negative
    if (major == 3) {
        major = mode;
        mode = mode == 3 ? 5 : 4;
    }
    ivec4 n = v & ivec4(0x3F, 0x1F, 0x1F, 0x1F);
    n.x |= spare_bit(v.w, 7, 6, 0x3B, mode) | spare_bit(v.z, 5, 6, 0x04, mode) | spare_bit(v.w, 6, 7, 0x10, mode) |
           spare_bit(v.z, 6, 7, 0x0F, mode) | spare_bit(v.y, 5, 8, 0x05, mode) | spare_bit(v.y, 6, 8, 0x0A, mode) |
           spare_bit(v.y, 6, 9, 0x05, mode) | spare_bit(v.w, 5, 9, 0x02, mode) | spare_bit(v.z, 5, 10, 0x01, mode) |
           spare_bit(v.w, 6, 10, 0x02, mode);
    n.y |= spare_bit(v.y, 6, 6, 0x30, mode) | spare_bit(v.y, 5, 5, 0x3A, mode);
    n.z |= spare_bit(v.z, 6, 6, 0x30, mode) | spare_bit(v.z, 5, 5, 0x3A, mode);
    n.w |= spare_bit(v.w, 5, 5, 0x3D, mode) | spare_bit(v.w, 6, 6, 0x2D, mode) | spare_bit(v.w, 7, 7, 0x04, mode);
    n <<= max(mode, 1);
    high = major_first(mode == 5 ? n.xyz : ivec3(n.x, n.x - n.yz), major);
    low = high - n.w;
}

void hdr_direct(ivec4 v, ivec2 d, out ivec3 low, out ivec3 high) {
    int major = d.x >> 7 | d.y >> 7 << 1;  // mutate-ok: nothing is negative
    if (major == 3) {
        low = ivec3(v.xz << 4, (d.x & 0x7F) << 5);
        high = ivec3(v.yw << 4, (d.y & 0x7F) << 5);
        return;
    }
    int mode = v.y >> 7 | v.z >> 7 << 1 | v.w >> 7 << 2;  // mutate-ok: nothing is negative
    int a = v.x | (v.y & 0x40) << 2 | spare_bit(v.z, 6, 9, 0xA4, mode) | spare_bit(d.x, 6, 9, 0x08, mode) |
            spare_bit(d.x, 5, 9, 0x50, mode) | spare_bit(d.y, 5, 10, 0x50, mode) | spare_bit(v.w, 6, 10, 0xA0, mode) |
            spare_bit(d.x, 6, 11, 0xC0, mode);
    int c = v.y & 0x3F | spare_bit(v.w, 6, 6, 0x04, mode) | spare_bit(d.y, 6, 6, 0xE8, mode) |
            spare_bit(d.x, 6, 7, 0x20, mode);
    ivec2 b = ivec2(v.z & 0x3F | spare_bit(v.z, 6, 6, 0x5B, mode) | spare_bit(d.x, 6, 7, 0x12, mode),
                    v.w & 0x3F | spare_bit(v.w, 6, 6, 0x5B, mode) | spare_bit(d.y, 6, 7, 0x12, mode));
    ivec2 offsets = bitfieldExtract(d, 0, 0x65656767 >> 4 * mode & 7);  // mutate-ok: the nibbles are below 8
    int scale = 8 >> (mode >> 1);  // mutate-ok: nothing is negative
    high = major_first(ivec3(a, a - b) * scale, major);
    low = high - major_first(ivec3(c, c + offsets) * scale, major);
}

ivec2 hdr_alpha(ivec2 v) {
    int mode = v.x >> 7 | v.y >> 7 << 1;  // mutate-ok: nothing is negative
    v &= 0x7F;
    if (mode == 3) return v << 5;
    int low = v.x | v.y << mode + 1 & 0x780;  // mutate-ok: bits 10 and 11 are 0
    return ivec2(low, low + bitfieldExtract(v.y, 0, 6 - mode)) * (16 >> mode);  // mutate-ok: nothing is negative
}

// The ends of an HDR mode as 16-bit values, from its values 0 to 3 and 4 to 7.
void hdr_endpoints(uint mode, ivec4 v, ivec4 more, out ivec4 low, out ivec4 high) {
    ivec3 low_colour;
    ivec3 high_colour;
    if (mode == 2u) {
        low_colour = ivec3(v.y >= v.x ? v.x << 4 : (v.y << 4) + 8);
        high_colour = ivec3(v.y >= v.x ? v.y << 4 : (v.x << 4) - 8);
    } else if (mode == 3u) {
        int shift = (v.x >> 7) + 1;  // mutate-ok: nothing is negative
        int offset = v.y & (8 << shift) - 1;
        low_colour = ivec3(v.y - offset << 4 | (v.x & 0x7F) << shift);
        high_colour = low_colour + (offset << shift);
    } else if (mode == 7u) {
        hdr_scaled(v, low_colour, high_colour);
    } else {
        hdr_direct(v, more.xy, low_colour, high_colour);
    }
    ivec2 alpha = ivec2(0x780);
    if (mode == 15u) alpha = hdr_alpha(more.zw);
    low = clamp(ivec4(low_colour, alpha.x), 0, 0xFFF) << 4;  // mutate-ok: alpha's low end has only 12 bits
    high = clamp(ivec4(high_colour, alpha.y), 0, 0xFFF) << 4;
    if (mode == 14u) {
        low.a = more.z * 257;
        high.a = more.w * 257;
    }
}

#endif
