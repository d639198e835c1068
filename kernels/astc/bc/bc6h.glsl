// Unsigned BC6H, in its four modes of one line. They interpolate the bits of halves, times 64 / 31.

ivec4 level_of(uint i) {
    ivec4 halves = channels_of(even[i], odd[i]) * ivec4(1, 1, 1, 0);
    // A negative number becomes 0, and an infinity or a NaN the largest half.
    return (min(halves, 0x7BFF) * ivec4(lessThan(halves, ivec4(0x8000))) * 33825 + 16384) >> 14;
}

ivec4 within_12_bits(ivec4 axis) { return axis >> max(findMSB(sum_of(abs(axis))) - 11, 0); }

// Indices from 0 to 15 for the texels' places along an axis, from one place to another.
uvec2 indices_along(ivec4 axis, int from, int to) {
    int shift = max(findMSB(max(to - from, 1)) - 14, 0);
    int length = max(to - from, 1) >> shift;
    int scale = int((15u << 24) / uint(length));
    uvec2 indices = uvec2(0u);
    EACH_TEXEL(i) {
        int place = clamp((sum_of(level_of(i) * axis) - from) >> shift, 0, length);
        indices[i / 8u] |= uint((place * scale + (1 << 23)) >> 24) << (i % 8u * 4u);
    }
    return indices;
}

ivec4 unquantized(ivec4 codes, int bits) {
    if (bits == 16) return codes;
    ivec4 levels = (codes * 2 + 1) << (15 - bits);
    return mix(levels * min(codes, 1), ivec4(0xFFFF), equal(codes, ivec4((1 << bits) - 1)));
}

uvec4 encode_bc6h() {
    ivec4 least = ivec4(0xFFFF), most = ivec4(0), sums = ivec4(0);
    EACH_TEXEL(i) {
        least = min(least, level_of(i));
        most = max(most, level_of(i));
        sums += level_of(i);
    }
    // The axis is each channel's covariance with the widest.
    ivec4 mean = (sums + 8) >> 4;
    ivec4 ranks = (most - least) * 4 + ivec4(1, 2, 3, 0);
    int rank = max(max(ranks.x, ranks.y), ranks.z);
    ivec4 widest = ivec4(equal(ranks, ivec4(rank)));
    int shift = max(findMSB(rank) - 13, 0);
    ivec4 axis = ivec4(0);
    EACH_TEXEL(i) {
        ivec4 offset = (level_of(i) - mean) >> shift;
        axis += offset * sum_of(offset * widest);
    }
    axis = within_12_bits(axis);
    int from = 0x7FFFFFFF, to = -0x7FFFFFFF;
    EACH_TEXEL(i) {
        from = min(from, sum_of(level_of(i) * axis));
        to = max(to, sum_of(level_of(i) * axis));
    }

    // Least squares, about the mean.
    uvec2 indices = indices_along(axis, from, to);
    int sum = 0, square = 0;
    ivec4 products = ivec4(0);
    EACH_TEXEL(i) {
        int index = int(indices[i / 8u] >> (i % 8u * 4u) & 15u);
        sum += index;
        square += index * index;
        products += (level_of(i) - mean) * index;
    }
    uint divisor = uint(max(16 * square - sum * sum, 1));
    products = products * 16 - (sums - mean * 16) * sum;
    uvec4 sizes = uvec4(abs(products)) * 16u;
    ivec4 slope = ivec4(sizes.x / divisor, sizes.y / divisor, sizes.z / divisor, 0) * sign(products);  // in 16ths
    ivec4 low = clamp(mean - ((slope * sum + 128) >> 8), 0, 0xFFFF);
    ivec4 high = clamp(mean + ((slope * (240 - sum) + 128) >> 8), 0, 0xFFFF);

    // The second endpoint is stored as a difference, in fewer bits the more the first has.
    ivec4 spans = abs(high - low);
    int span = max(max(spans.x, spans.y), spans.z);
    int mode = span < 8 ? 3 : span < 127 * 16 ? 2 : span < 255 * 32 ? 1 : 0;
    int bits = mode == 3 ? 16 : 10 + mode;
    low >>= 16 - bits;
    high >>= 16 - bits;
    axis = within_12_bits(unquantized(high, bits) - unquantized(low, bits));
    indices = indices_along(axis, sum_of(unquantized(low, bits) * axis), sum_of(unquantized(high, bits) * axis));
    if ((indices.x & 8u) != 0u) {
        ivec4 other = low;
        low = high;
        high = other;
        indices = ~indices;
    }

    // The first endpoint's bits past the tenth follow the second, from the highest down.
    uvec4 first = uvec4(low);
    uvec4 second = uvec4(mode == 0 ? high : high - low) & ((1u << (20 - bits)) - 1u);
    second |= bitfieldReverse(first >> 10u) >> 22u;
    first &= 0x3FFu;
    uvec4 block = pushed(pushed_indices(uvec4(0u), indices, 4u, 0u), second.x | second.y << 10 | second.z << 20, 30u);
    return pushed(pushed(block, first.x | first.y << 10 | first.z << 20, 30u), uint(mode * 4 + 3), 5u);
}
