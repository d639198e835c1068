// For the tuned shader: a column of a block's texels, from shared memory.

#ifdef HDR

uvec4 interpolate(uvec4 ends, uvec4 weight, uint kind, uint part) {
    uvec4 value = (ends & 0xFFFFu) * (64u - weight) + (ends >> 16) * weight + 32u >> 6;
    if (kind == HALVES) return value;
    uint own = kind >> 2u * part;
    if ((own & 1u) != 0u) {  // mutate-ok: alpha is logarithmic only if colour is
        value.rgb = uvec3(half_from_logarithm(value.r), half_from_logarithm(value.g), half_from_logarithm(value.b));
    } else {
        value.rgb = uvec3(half_from_unorm(value.r), half_from_unorm(value.g), half_from_unorm(value.b));
    }
    value.a = (own & 2u) != 0u ? half_from_logarithm(value.a) : half_from_unorm(value.a);
    return value;
}

#else

// One product gives low * (64 - weight) + high * weight from bit 18 up, above a rest too small to carry.
uvec4 interpolate(uvec4 ends, uvec4 multiplier) {
    uvec4 t = ends * multiplier + (SRGB ? 0x800100u : 0x8180u);
    return (SRGB ? t : t + (t >> 8)) >> 24;
}

#endif

// With `general` false, the column has one plane and lies within the image.
void decode_rows(uint slot, uvec2 header, uint s, uint first_row, uint x, uint y, bool general) {
    uint pattern = tables[(header.y >> 16) + s] >> 2u * first_row;
    uint pitch = header.y & 0xFFu;  // mutate-ok: at most 12
    // mutate-ok: bit 12 is 0
    bvec4 in_second_plane = notEqual(header.y & uvec4(0x100u, 0x200u, 0x400u, 0x800u), uvec4(0u));
    uint gs = (header.x & 0xFFFFu) * s + 32u;  // mutate-ok: a step is below 2^15, and no product is 31 modulo 64
    uint fs = gs >> 6 & 15u;
    uint top = slot * WEIGHT_STRIDE + (gs >> 10);
    uint step_down = header.x >> 16;
    uint first_gt = step_down * first_row + 32u;  // mutate-ok: no product is 31 modulo 64
#ifdef HDR
    uint kind = kinds[slot];
#endif

    [[unroll]] for (uint t = 0u; t < BLOCK_HEIGHT; t += ROW_STEP) {
        uint gt = step_down * t + first_gt;
        uint above = top + (gt >> 10) * pitch;
        uint ft = gt >> 6 & 15u;
        uint under = above + pitch;
        // The first and last rows lie on rows of the grid. The last has no row under it.
        // The first needs this only for speed.
        if (ROW_STEP == 1u && (t == 0u || t == BLOCK_HEIGHT - 1u)) {
            ft = 0u;  // mutate-ok: only for speed
            under = above;
        } else if (t == BLOCK_HEIGHT - ROW_STEP && first_row != 0u) {
            under = above;
        }
        uint w11 = fs * ft + 8u >> 4;
        uint sums = weights[above] * (16u - fs - (ft - w11)) + (general ? 0x00080008u : 8u) +
                    weights[above + 1u] * (fs - w11) + weights[under] * (ft - w11) + weights[under + 1u] * w11;

        uint part = pattern >> 2u * t & 3u;
        uvec4 ends = endpoints[part * BLOCKS | slot];
#ifdef HDR
        // mutate-ok: at most 64
        uvec4 texel = interpolate(ends, mix(uvec4(sums >> 4 & 0x7Fu), uvec4(sums >> 20), in_second_plane), kind, part);
#else
        uvec4 multiplier = uvec4((general ? sums >> 4 & 0x7Fu : sums >> 4) * 0x40000u + 1u);  // mutate-ok: at most 64
        if (general) multiplier = mix(multiplier, uvec4((sums >> 20) * 0x40000u + 1u), in_second_plane);
        uvec4 texel = interpolate(ends, multiplier);
#endif
        if (!general || t < level.height - y) store_texel(x, y + t, texel);
    }
}

// Column `s` of the block in `slot`, from its row `t` on, which is at (x, y) in the image.
void decode_column(uint slot, uint s, uint t, uint x, uint y) {
    uvec2 header = headers[slot];
#ifndef HDR
    // mutate-ok: the general form is right for every column
    if ((header.y & 0xF00u) == 0u && y - t + BLOCK_HEIGHT <= level.height) {
        decode_rows(slot, header, s, t, x, y, false);
        return;
    }
#endif
    decode_rows(slot, header, s, t, x, y, true);
}
