// Integer sequences, for the tuned shader. Bits, trits and quints all take one path, so that no invocation
// waits for another's kind.
//
// A step decodes two halves of three values, one half in each 16-bit lane. For bits and quints that is six
// values. For trits it is five, and the next step overwrites the sixth.

layout(binding = 1, std430) readonly restrict buffer Tables { uint tables[]; };
layout(binding = 1, std430) readonly restrict buffer WideTables { uvec4 wide_tables[]; };

// Masks are for both lanes.
struct Range {
    uvec4 ends;         // the bits up to the end of one value, of two, of the first half, and of the step
    uvec3 digit_masks;  // of the packed digits that follow each value of a half
    uint bits;
    // A value times 256, plus a fraction: ((v & scaled) * scale + digit * digit_scale ^ f * flip) + f * bump,
    // where f is v & flag.
    uint scaled;
    uint flag;
    uint scale;
    uint digit_scale;
    uint flip;
    uint bump;
    uint count;   // of values in a step
    uint digits;  // their table
};

Range load_range(uint place) {
    uint at = ASTC_RANGES / 4u + place * 4u;
    uvec4 b = wide_tables[at + 1u];
    uvec4 c = wide_tables[at + 2u];
    uvec4 d = wide_tables[at + 3u];
    return Range(wide_tables[at], b.xyz, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
}

// The low `count` of 96 bits: a sequence whose last group is cut short reads zeros there.
uvec3 keep_low(uvec3 stream, uint count) {
    uint word = count >> 5;
    uint part = ~(~0u << (count & 31u));
    // mutate-ok: the equal case is taken first
    return stream & uvec3(word == 0u ? part : ~0u, word == 1u ? part : word > 1u ? ~0u : 0u,
                          word == 2u ? part : word > 2u ? ~0u : 0u);  // mutate-ok: the equal case is taken first
}

// `count` is from 1 to 31.
uvec3 drop_low(uvec3 stream, uint count) {
    uint carry = 0x80000000u >> count - 1u;  // mutate-ok: bit 0 is shifted out, as no count is 1
    return uvec3((stream.x >> count) + stream.y * carry, (stream.y >> count) + stream.z * carry, stream.z >> count);
}

// Each lane of `v` starts with a value's bits. Each lane of the result has the unquantized value in its
// high byte.
uvec3 decode_step(Range range, uvec3 v) {
    bool quints = range.digits != ASTC_DIGITS;
    uint first_share = quints ? 8u : 4u;
    uvec3 parts = v & range.digit_masks;
    uint packed = parts.x + (parts.y + parts.z * 4u) * first_share >> range.bits;
    // The eight bits of five trits lie in both lanes, and give the digits of both.
    uint first = (packed | packed >> (quints ? 31u : 11u)) & 0xFFu;  // mutate-ok: bit 8 is 0
    uint second = quints ? packed >> 16 : first;
    // mutate-ok: a lane has 9 bits
    uint digits = tables[range.digits + first] & 0xFFFFu | tables[range.digits + second] & 0xFFFF0000u;

    uvec3 digit_scales = uvec3(range.digit_scale) >> uvec3(0u, 3u, 6u);
    uvec3 flags = v & range.flag;
    uvec3 own_digits = digits & uvec3(0x00070007u, 0x00380038u, 0x01C001C0u);  // mutate-ok: a lane has 9 bits
    uvec3 sums = (v & range.scaled) * range.scale + own_digits * digit_scales;
    return (sums ^ flags * range.flip) + flags * range.bump;
}
