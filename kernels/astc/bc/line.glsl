// Fits a line of colours to some channels of some texels. Every mode of BC1 and BC7 is one or two of those.

// Sums over texels: of each channel, and of its product with itself, with the next, and with the one after.
struct Moments {
    int count;
    ivec4 sums, squares, with_next, with_opposite;
};

ivec4 next_of(ivec4 v) { return ivec4(v.y, v.z, v.w, v.x); }
ivec4 opposite_of(ivec4 v) { return ivec4(v.z, v.w, v.x, v.y); }
ivec4 last_of(ivec4 v) { return ivec4(v.w, v.x, v.y, v.z); }

Moments moments_of(uint mask) {
    uint even_sum = 0u, odd_sum = 0u;
    ivec4 squares = ivec4(0), with_next = ivec4(0);
    int red_blue = 0, green_alpha = 0;
    EACH_TEXEL(i) {
        if ((mask >> i & 1u) != 0u) {
            ivec4 c = channels_of(even[i], odd[i]);
            even_sum += even[i];
            odd_sum += odd[i];
            squares += c * c;
            with_next += c * next_of(c);
            red_blue += c.x * c.z;
            green_alpha += c.y * c.w;
        }
    }
    Moments made = {bitCount(mask), channels_of(even_sum, odd_sum), squares, with_next,
        ivec4(red_blue, green_alpha, red_blue, green_alpha)};
    return made;
}

Moments rest_of(Moments whole, Moments part) {
    Moments made = {whole.count - part.count, whole.sums - part.sums, whole.squares - part.squares,
                    whole.with_next - part.with_next, whole.with_opposite - part.with_opposite};
    return made;
}

// The covariance times the square of the count, shifted down so that its trace is below 2^14.
struct Spread {
    int count, shift;
    ivec4 squares, with_next, with_opposite;
};

// `channels` has 1 for each channel that counts.
Spread spread_of(Moments m, ivec4 channels) {
    ivec4 squares = (m.squares * m.count - m.sums * m.sums) * channels;
    int shift = max(findMSB(sum_of(squares)) - 13, 0);
    Spread made = {max(m.count, 1), shift, squares >> shift,
                   (m.with_next * m.count - m.sums * next_of(m.sums)) * channels * next_of(channels) >> shift,
                   (m.with_opposite * m.count - m.sums * opposite_of(m.sums)) * channels *
                       opposite_of(channels) >> shift};
    return made;
}

// Short enough for a texel's product with it to fit in 16 bits.
ivec4 shortened(ivec4 axis) {
    int size = sum_of(abs(axis));
    int shift = findMSB(size + (size >> 5)) - 6;  // rounding may add 2
    return shift > 0 ? (axis + (1 << (shift - 1))) >> shift : axis * (1 << -shift);
}

ivec4 turned(Spread s, ivec4 v) {
    return s.squares * v + s.with_next * next_of(v) + s.with_opposite * opposite_of(v) + last_of(s.with_next * v);
}

// Two steps of the power method, from the widest channel.
ivec4 axis_of(Spread s) {
    ivec4 ranks = s.squares * 4 + ivec4(0, 1, 2, 3);
    ivec4 widest = ivec4(equal(ranks, ivec4(max(max(ranks.x, ranks.y), max(ranks.z, ranks.w)))));
    return shortened(turned(s, turned(s, widest)));
}

// How a mode stores a line.
struct Form {
    int steps;   // the highest index
    ivec4 bits;  // of an endpoint's channels with its P bit; 0 for a channel that is not on the line
    int p_bits;  // none, one for both endpoints, one for each, or 3 if both must be 1
};

struct Line {
    ivec4 low, high;  // with their P bits
    uvec2 indices;    // 4 bits for each texel; 0 for one that is not on the line
};

// An axis, such that two products give a texel's place along it in the high half of a word.
uvec2 as_multipliers(ivec4 axis) { return uvec2(ivec2(axis.z, axis.w) + ivec2(axis.x, axis.y) * 65536); }
int place_of(uint i, uvec2 axis) { return int(even[i] * axis.x + odd[i] * axis.y + 0x8000u) >> 16; }

// What turns a place from `from` to `to` into an index.
struct Ruler {
    uvec2 axis;
    int from, to, scale;
};

Ruler ruler_of(uvec2 axis, int from, int to, int steps) {
    Ruler made = {axis, from, max(to, from), int(uint(steps << 20) / uint(max(to - from, 1)))};
    return made;
}

int index_of(Ruler ruler, uint i) {
    return ((clamp(place_of(i, ruler.axis), ruler.from, ruler.to) - ruler.from) * ruler.scale + (1 << 19)) >> 20;
}

ivec4 expanded(ivec4 codes, ivec4 bits) {
    ivec4 top = codes << (8 - bits);
    return top | top >> bits;
}

// Levels have 4 bits of fraction here.
ivec4 nearest_codes(ivec4 levels, Form form, int p) {
    ivec4 most = (ivec4(1) << form.bits) - 1;
    ivec4 scaled = levels * most * 257;  // codes, with 20 bits of fraction
    if (form.p_bits == 0) return (scaled + (1 << 19)) >> 20;
    return min((scaled + ((1 - p) << 20)) >> 21 << 1, most - 1) + p;
}

int miss_of(ivec4 levels, ivec4 codes, Form form) {
    ivec4 misses = expanded(codes, form.bits) * 16 - levels;
    return sum_of(misses * misses);
}

// The endpoints that are best for the indices of the texels' places along an axis.
void least_squares(uint mask, Moments m, ivec4 axis, int steps, WHITTLE_OUT(ivec4) low, WHITTLE_OUT(ivec4) high) {
    uvec2 multipliers = as_multipliers(axis);
    int from = 32767, to = -32768;
    EACH_TEXEL(i) {
        if ((mask >> i & 1u) != 0u) {
            from = min(from, place_of(i, multipliers));
            to = max(to, place_of(i, multipliers));
        }
    }
    int scale = ruler_of(multipliers, from, to, steps).scale;
    uint start = (1u << 19) - uint(from) * uint(scale);
    uint even_sum = 0u, odd_sum = 0u;
    int sum = 0, square = 0;
    EACH_TEXEL(i) {
        uint index = (mask >> i & 1u) != 0u ? (uint(place_of(i, multipliers)) * uint(scale) + start) >> 20 : 0u;
        even_sum += even[i] * index;
        odd_sum += odd[i] * index;
        sum += int(index);
        square += int(index * index);
    }
    ivec4 products = channels_of(even_sum, odd_sum);
    int divisor = m.count * square - sum * sum;
    low = m.sums * square - products * sum;
    high = low + (products * m.count - m.sums * sum) * steps;
    if (divisor == 0) {
        divisor = max(m.count, 1);
        low = m.sums;
        high = m.sums;
    }
    uint inverse = ((1u << 24) + uint(divisor) / 2u) / uint(divisor);
    low = min(ivec4((uvec4(clamp(low, 0, divisor * 255)) * inverse + (1u << 19)) >> 20u), 255 * 16);
    high = min(ivec4((uvec4(clamp(high, 0, divisor * 255)) * inverse + (1u << 19)) >> 20u), 255 * 16);
}

// A 1 in the index of each of eight texels.
uint spread_mask(uint mask) {
    mask = (mask & 0x0Fu) | (mask & 0xF0u) << 12;
    mask = (mask | mask << 6) & 0x03030303u;
    return (mask | mask << 3) & 0x11111111u;
}

Line fit(uint mask, Moments m, ivec4 axis, Form form) {
    ivec4 channels = min(form.bits, 1);
    ivec4 low, high;
    least_squares(mask, m, axis, form.steps, low, high);
    low *= channels;
    high *= channels;

    ivec4 low_0 = nearest_codes(low, form, 0) * channels, low_1 = nearest_codes(low, form, 1) * channels;
    ivec4 high_0 = nearest_codes(high, form, 0) * channels, high_1 = nearest_codes(high, form, 1) * channels;
    int low_gain = miss_of(low, low_0, form) - miss_of(low, low_1, form);
    int high_gain = miss_of(high, high_0, form) - miss_of(high, high_1, form);
    if (form.p_bits == 1) low_gain = high_gain = low_gain + high_gain;
    Line line = {form.p_bits == 3 || low_gain > 0 ? low_1 : low_0, form.p_bits == 3 || high_gain > 0 ? high_1 : high_0,
        uvec2(0u)};

    low = expanded(line.low, form.bits);
    high = expanded(line.high, form.bits);
    ivec4 direction = shortened(high - low);
    Ruler ruler = ruler_of(as_multipliers(direction), sum_of(low * direction), sum_of(high * direction), form.steps);
    EACH_TEXEL(i) line.indices[i / 8u] += uint(index_of(ruler, i)) << (i % 8u * 4u);
    line.indices &= uvec2(spread_mask(mask), spread_mask(mask >> 8)) * 15u;
    return line;
}

Line reversed(Line line, uint mask, int steps) {
    Line made = {line.high, line.low, uvec2(spread_mask(mask), spread_mask(mask >> 8)) * uint(steps) - line.indices};
    return made;
}
