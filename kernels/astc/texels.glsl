// For the tuned shader: one texel, from shared memory.

// A column of a block, on its weight grid.
struct Column {
    uint top;  // the word of the grid's first row that has the two weights around it
    uint pitch;
    uint shares;   // of the right weight, in 16ths, and from bit 14 of the left one
    uint infill;   // where its entries are
    uint pattern;  // two bits for each row's partition
};

Column column_of(uint slot, uvec2 header, uint s) {
    // It is counted so that a column on a point of the grid has all of the right weight.
    uint place = (header.x & 0xFFFFu) * s + (32u + 15u * 64u);
    uint phase = place >> 6 & 15u;
    return Column(slot * WEIGHT_STRIDE + (place >> 10), header.y >> 16 & 0xFFu,
                  phase * (1u - 0x4000u) + (15u * 0x4000u + 1u), (header.y & 0xFFFFu) + phase,
                  tables[(header.x >> 16) + s]);
}

// The weight from bit 18, and a 1. An entry has the lower row's shares, and the upper row's number from bit 28.
uint multiplier_of(uint sums) { return sums & 0x1FC0000u | 1u; }

uint pair_at(uint index, uint plane) { return weights[index] >> plane * 7u & 0x1FC07Fu; }

uint infilled(Column column, uint entry, uint plane) {
    uint upper = column.top + (entry >> 28) * column.pitch;
    return multiplier_of(pair_at(upper, plane) * (column.shares - entry) + 0x20000u +
        pair_at(upper + column.pitch, plane) * entry);
}

#ifdef HDR

uvec4 interpolate(uvec4 ends, uint multiplier) {
    uint weight = multiplier >> 18;
    return (ends & 0xFFFFu) * (64u - weight) + (ends >> 16) * weight + 32u >> 6;
}

#ifdef RGB9E5
uint shared_exponent(uvec3 halves) {
    halves = mix(min(halves, 0x7BFFu), uvec3(0u), greaterThan(halves, uvec3(0x7C00u)));
    uvec3 exponents = max(halves >> 10, 1u);
    uint most = max(halves.r, max(halves.g, halves.b));
    uint exponent = most < 0x400u ? most >> 9 : (most >> 10) + 1u;
    uvec3 mantissas = halves - (exponents - 1u << 10) >> exponent + 1u - exponents;
    return mantissas.r | mantissas.g << 9 | mantissas.b << 18 | exponent << 27;
}
#endif

uvec4 finished(uvec4 value, uint slot, uint part) {
    uint kind = kinds[slot];
    if (kind != HALVES) {
        uint own = kind >> 2u * part;
        if ((own & 1u) != 0u) {  // mutate-ok: alpha is logarithmic only if colour is
            value.rgb = uvec3(half_from_logarithm(value.r), half_from_logarithm(value.g), half_from_logarithm(value.b));
        } else {
            value.rgb = uvec3(half_from_unorm(value.r), half_from_unorm(value.g), half_from_unorm(value.b));
        }
        value.a = (own & 2u) != 0u ? half_from_logarithm(value.a) : half_from_unorm(value.a);
    }
#ifdef RGB9E5
    value.r = shared_exponent(value.rgb);
#endif
    return value;
}

#else

// One product gives low * (64 - weight) + high * weight from bit 18 up, above a rest too small to carry.
uvec4 interpolate(uvec4 ends, uint multiplier) {
    uvec4 t = ends * multiplier + (SRGB ? 0x800100u : 0x8180u);
    return (SRGB ? t : t + (t >> 8)) >> 24;
}

uvec4 finished(uvec4 value, uint slot, uint part) { return value; }

#endif

// Gives the second plane's channel its own weight.
uvec4 with_second_plane(uvec4 value, uvec2 header, uint ends, uint multiplier) {
    uint channel = header.y >> 24 & 3u;
    return mix(value, interpolate(uvec4(endpoints[ends][channel]), multiplier).xxxx,
        equal(uvec4(channel), uvec4(0u, 1u, 2u, 3u)));
}

bool has_second_plane(uvec2 header) { return header.y >= 0x4000000u; }
