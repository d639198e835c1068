// BC1, and the alpha of BC3.

uint rgb565(ivec4 codes) { return uint(codes.x << 11 | codes.y << 5 | codes.z); }

uvec2 encode_bc1(bool has_holes) {
    uint mask = 0u;
    EACH_TEXEL(i) mask |= (!has_holes || odd[i] >= 0x800000u ? 1u : 0u) << i;
    // A block with holes has three colours, and its lower endpoint first.
    bool is_whole = mask == 0xFFFFu;
    Form form = {is_whole ? 3 : 2, ivec4(5, 6, 5, 0), 0};
    Moments moments = moments_of(mask);
    Line line = fit(mask, moments, axis_of(spread_of(moments, ivec4(1, 1, 1, 0))), form);
    if (is_whole ? rgb565(line.low) < rgb565(line.high) : rgb565(line.low) > rgb565(line.high))
        line = reversed(line, mask, form.steps);

    // The endpoints have the numbers 0 and 1, and the colours between them the next. Equal ones leave every index 0.
    uvec2 holes = uvec2(spread_mask(~mask), spread_mask(~mask >> 8));
    uvec2 low = line.indices & 0x11111111u;
    uvec2 high = line.indices >> 1u & 0x11111111u;
    uvec2 numbers = high + (is_whole ? low ^ high : low) * 2u + holes * 3u;
    return uvec2(rgb565(line.low) | rgb565(line.high) << 16, narrowed(numbers.x, 2u) | narrowed(numbers.y, 2u) << 16);
}

uvec2 encode_bc3_alpha() {
    uint least = 255u, most = 0u;
    EACH_TEXEL(i) {
        least = min(least, odd[i] >> 16);
        most = max(most, odd[i] >> 16);
    }
    uint scale = (7u << 20) / max(most - least, 1u);
    uvec2 numbers = uvec2(0u);
    EACH_TEXEL(i) {
        uint index = ((most - (odd[i] >> 16)) * scale + (1u << 19)) >> 20;
        numbers[i / 8u] |= (0x17654320u >> (index * 4u) & 7u) << (i % 8u * 3u);
    }
    return uvec2(most | least << 8 | numbers.x << 16, numbers.x >> 16 | numbers.y << 8);
}
