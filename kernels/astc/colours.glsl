// For the tuned shader: a block's header and endpoints, into shared memory.

const ivec4 MAGENTA = ivec4(255, 0, 255, 255);

#ifdef HDR
uvec4 pack_ends(ivec4 low, ivec4 high) { return uvec4(high << 16 | low); }
#else
uvec4 pack_ends(ivec4 low, ivec4 high) { return uvec4(low * 0xFFFFFF + high); }
#endif

// `v` has the mode's values 0 to 3, and `more` 4 to 7. Those that it lacks may be anything.
void ldr_endpoints(uint mode, ivec4 v, ivec4 more, out ivec4 low, out ivec4 high) {
    if ((0x0440u >> mode & 1u) != 0u) {  // base and scale
        low = ivec4(v.xyz * v.w >> 8, more.x);  // mutate-ok: nothing is negative
        high = ivec4(v.xyz, more.y);
    } else if (mode == 1u) {
        low = ivec4(v.x >> 2 | v.y & 0xC0);  // mutate-ok: the values are bytes
        high = min(low + (v.y & 0x3F), 255);  // mutate-ok: alpha is set below
    } else {
        low = ivec4(v.xz, more.xz);
        high = ivec4(v.yw, more.yw);
        bool has_offsets = (mode & 1u) != 0u;  // mutate-ok: bit 1 is 0 in these modes
        [[dont_flatten]] if (has_offsets) {
            low = low >> 1 | high & 0x80;  // mutate-ok: nothing is negative
            high = low + bitfieldExtract(high, 1, 6);
        }
        if (mode < 8u) {
            low = low.xxxy;
            high = high.xxxy;
        } else if (high.r + high.g + high.b < low.r + low.g + low.b) {
            ivec4 other = low;
            low = ivec4(high.rg + high.b >> 1, high.ba);
            high = ivec4(other.rg + other.b >> 1, other.ba);  // mutate-ok: nothing is negative
        }
        [[dont_flatten]] if (has_offsets) {
            low = clamp(low, 0, 255);
            high = clamp(high, 0, 255);
        }
    }
    if ((0x0343u >> mode & 1u) != 0u) low.a = high.a = 255;  // no alpha
}

// The bounds of a 3D one have 9 bits each, from bit 10.
bool is_legal_void_volume(uvec4 block) {
    uvec3 low = uvec3(block.x >> 10, block.x >> 28 | block.y << 4, block.y >> 14) & 0x1FFu;
    uvec3 high = uvec3(block.x >> 19, block.y >> 5, block.y >> 23) & 0x1FFu;
    return (block.x & 0x1FFu) == 0x1FCu && (all(lessThan(low, high)) || (block.x >> 10 == 0x3FFFFFu && block.y == ~0u));
}

void fill_with_one_colour(uint slot, uvec4 block) {
    headers[slot] = uvec2(0u);
    bool is_legal = VOLUME ? is_legal_void_volume(block) : is_legal_void_extent(block);
    bool has_halves = (block.x & 0x200u) != 0u;
#ifdef HDR
    if (LDR_HALVES && has_halves) is_legal = false;
    endpoints[slot] = is_legal ? void_extent_colour(block) : LDR_HALVES ? uvec4(MAGENTA * 257) : uvec4(0xFFFFu);
    kinds[slot] = LDR_HALVES || (is_legal && !has_halves) ? 0u : HALVES;
#else
    endpoints[slot] = is_legal && !has_halves ? void_extent_colour(block) >> 8 : uvec4(MAGENTA);
#endif
}

// The next five or six colour values, as bytes.
uvec2 next_values(Range range, inout uvec3 stream) {
    // A half has up to 24 bits, so its values go into their lane one by one.
    uvec3 offsets = uvec3(0u, range.ends.xy);
    uvec3 first = uvec3(stream.x) >> offsets;
    stream = drop_low(stream, range.ends.z);
    uvec3 v = decode_step(range, bitfieldInsert(first, uvec3(stream.x) >> offsets, 16, 16));
    stream = drop_low(stream, range.ends.w - range.ends.z);
    return uvec2(v.x >> 8 & 0xFFu | v.y & 0xFF00u | v.z << 8 & 0xFF0000u | v.x & 0xFF000000u,
                 v.y >> 24 | (range.count == 6u ? v.z >> 16 & 0xFF00u : 0u));  // mutate-ok: bit 16 is 0
}

// Up to 18 colour values, as bytes.
struct Values {
    uvec4 first;
    uint last;
};

Values decode_values(uvec3 stream, uint count, uint range_place) {
    Range range = load_range(range_place);
    uvec4 words = uvec4(next_values(range, stream), 0u, 0u);  // mutate-ok: set again, or past the last value
    uint last = 0u;  // mutate-ok: set again, or past the last value
    if (count > range.count) {  // mutate-ok: a step too many does no harm
        uvec2 next = next_values(range, stream);
        uint shift = range.count * 8u - 32u;
        words.y |= next.x << shift;
        words.z = next.x >> 32u - shift | next.y << shift;
    }
    if (count > 2u * range.count) {  // mutate-ok: a step too many does no harm
        uvec2 next = next_values(range, stream);
        if (range.count == 6u) return Values(uvec4(words.xyz, next.x), next.y);
        words.z |= next.x << 16;
        words.w = next.x >> 16 | next.y << 16;
        if (count > 15u) {  // mutate-ok: a step too many does no harm
            next = next_values(range, stream);
            words.w |= next.x << 24;
            last = next.x >> 8;
        }
    }
    return Values(words, last);
}

// Without the first one to four pairs.
Values drop_pairs(Values v, uint pairs) {
    // mutate-ok: at most 16 values are left, so `last` is spent
    if ((pairs & 1u) != 0u) v = Values(v.first >> 16 | uvec4(v.first.yzw, v.last) << 16, v.last >> 16);
    if ((pairs & 2u) != 0u) v.first = uvec4(v.first.yzw, v.last);
    // mutate-ok: only one partition can follow, so z is spare
    if (pairs == 4u) v.first.xyz = uvec3(v.first.zw, v.last);
    return v;
}

ivec4 bytes_of(uint word) {
    return ivec4(word & 0xFFu, bitfieldExtract(word, 8, 8), bitfieldExtract(word, 16, 8), word >> 24);
}

// Partition p has the mode (first_class + bit p of `classes`) * 4 + bits 2p and 2p + 1 of `variants`.
void decode_endpoints(uint slot, Values values, uint partitions, uint first_class, uint classes, uint variants) {
    uint kind = 0u;
    for (uint p = 0u;;) {
        uint mode_class = first_class + (classes >> p & 1u);
        uint mode = mode_class * 4u + (variants >> 2u * p & 3u);
        ivec4 v = bytes_of(values.first.x);
        ivec4 more = bytes_of(values.first.y);
        ivec4 low = MAGENTA;
        ivec4 high = MAGENTA;
        if (!is_hdr_mode(mode)) ldr_endpoints(mode, v, more, low, high);
#ifdef HDR
        low *= 257;
        high *= 257;
        if (!LDR_HALVES && is_hdr_mode(mode)) {
            hdr_endpoints(mode, v, more, low, high);
            kind |= (mode == 14u ? 1u : 3u) << 2u * p;
        }
#endif
        endpoints[p * BLOCKS + slot] = pack_ends(low, high);
        if (++p == partitions) break;
        values = drop_pairs(values, mode_class + 1u);
    }
#ifdef HDR
    kinds[slot] = kind;
#endif
}

void decode_colours(uint slot, uvec4 block, uint mode) {
    if (!fits(mode)) {
        fill_with_one_colour(slot, block);
        return;
    }
    uint planes = plane_count(mode);
    uint partitions = (block.x >> 11 & 3u) + 1u;
    uint start = partitions == 1u ? 17u : 29u;

    // The ten bits below the weights: the rest of the endpoint modes, then the second plane's channel.
    uint from = 118u - weight_bits(mode);
    uvec2 window = from < 32u ? block.xy : from < 64u ? block.yz : block.zw;
    // mutate-ok: bits 0, 1 and 10 are not used by a legal block
    uint below = (window.x >> (from & 31u) | window.y << 1 << (~from & 31u)) & 0x3FFu;

    uint shared_mode = block.x >> start - 4u & 15u;
    uint first_class = shared_mode >> 2;
    uint classes = 0u;
    uint variants = (shared_mode & 3u) * 0x55u;
    uint extra = 0u;
    uint selector = block.x >> 23 & 3u;
    if (partitions > 1u && selector != 0u) {
        extra = 3u * partitions - 4u;
        uint both = shared_mode | below >> 10u - extra << 4;
        first_class = selector - 1u;
        variants = both >> partitions;
        classes = both - (variants << partitions);
    }
    uint pairs = (first_class + 1u) * partitions + uint(bitCount(classes));
    int room = int(130u - weight_bits(mode) - start - extra - 2u * planes);
    // mutate-ok: 1 bit is as illegal as 0
    uint colours = tables[ASTC_COLOUR_RANGES + (pairs - 1u) * 128u + uint(max(room, 0))];
    if (colours == 0u || partitions + planes == 6u) {
        fill_with_one_colour(slot, block);
        return;
    }

    uint plane = planes == 2u ? (below >> 8u - extra & 3u) + 4u : 0u;
    if (VOLUME) {
        headers[slot] = uvec2(mode, (block.x >> 11 & 0xFFFu) + 0x10000u + (plane << 24));
    } else {
        const uint STEP = (1024u + BLOCK_WIDTH / 2u) / (BLOCK_WIDTH - 1u);
        // mutate-ok: the next pattern is all zeros too
        uint pattern = partitions == 1u ? 0u : (partitions << 10) - 2047u + (block.x >> 13 & 0x3FFu);
        headers[slot] = uvec2((grid_width(mode) - 1u) * STEP + (PATTERNS + pattern * PATTERN_WORDS << 16),
                              ASTC_INFILL_OF(BLOCK_HEIGHT, grid_height(mode)) + (grid_width(mode) << 16) +
                              (plane << 24));
    }

    uvec3 stream = block.xyz >> start | block.yzw << 32u - start;
    // mutate-ok: under 128 bits, and a step too many does no harm
    Values values = decode_values(keep_low(stream, colours & 0xFFu), pairs * 2u, colours >> 8);
    decode_endpoints(slot, values, partitions, first_class, classes, variants);
}
