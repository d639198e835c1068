// BC7, in its modes of one or two lines: 6; 1, 3 and 7, which have two subsets; and 4 and 5, which have two planes.
//
// It estimates the error of mode 6, of a split into planes and of two splits into subsets from their moments, and
// fits only the best. The ASTC blocks' planes and partitions propose the splits.

struct Mode {
    int number;
    int choice;  // a shape, or a rotation and above it mode 4's index selector
    uint masks[2];
    Form forms[2];
};

// How far texels lie along their best line, and beside it, as sums of squares in 16ths.
ivec2 energies_of(Spread s) {
    int trace = sum_of(s.squares);
    // The sum of the 2x2 minors is nearly the first eigenvalue times the others.
    int minors = sum_of(s.squares * next_of(s.squares) - s.with_next * s.with_next) +
                 sum_of(s.squares * opposite_of(s.squares) - s.with_opposite * s.with_opposite) / 2;
    int beside = int(uint(max(minors, 0)) * 4u / uint(max(trace, 1)));
    return ivec2(max(trace * 4 - beside, 0), beside) * int(1024u / uint(s.count)) >> 4 << s.shift >> 4;
}

// The mask of a shape, and from bit 16 its second subset's anchor.
uint shape_of(int number) { return tables[ASTC_BC7_SHAPES + uint(number)]; }

int nearest_shape(uint mask) {
    uint key = (((mask & 1u) != 0u ? ~mask : mask) & 0xFFFFu) >> 1;
    return int(tables[ASTC_BC7_NEAREST + key / 4u] >> (key % 4u * 8u) & 63u);
}

// The texels that are further along an axis than their mean.
uint split_along(ivec4 axis, Moments whole) {
    uvec2 multipliers = as_multipliers(axis);
    int mean = sum_of(whole.sums * axis) >> 4;
    uint mask = 0u;
    EACH_TEXEL(i) mask |= (place_of(i, multipliers) > mean ? 1u : 0u) << i;
    return mask;
}

// The axis of what is left beside the first.
ivec4 second_axis(Spread s, ivec4 axis) {
    ivec4 image = turned(s, axis) >> 6;
    int along = max(sum_of(image * axis), 1);
    ivec4 scaled = image * int((1u << 28) / uint(along)) >> 7;
    Spread rest = {s.count, s.shift, s.squares - (image * scaled >> 15), s.with_next - (image * next_of(scaled) >> 15),
                   s.with_opposite - (image * opposite_of(scaled) >> 15)};
    return axis_of(rest);
}

Line anchored(Line line, uint mask, int steps, uint anchor) {
    uint index = (anchor < 8u ? line.indices.x : line.indices.y) >> (anchor % 8u * 4u) & 15u;
    return index * 2u > uint(steps) ? reversed(line, mask, steps) : line;
}

// Puts a channel in alpha's place.
ivec4 rotated(ivec4 v, int rotation) {
    return rotation == 0 ? v : ivec4(rotation == 1 ? v.w : v.x, rotation == 2 ? v.w : v.y, rotation == 3 ? v.w : v.z,
                                     rotation == 1 ? v.x : rotation == 2 ? v.y : v.z);
}

uvec4 packed_subsets(Mode mode, Line first, Line second) {
    bool has_two = mode.number != 6;
    Form form = mode.forms[0];
    uint anchor = has_two ? shape_of(mode.choice) >> 16 : 0u;
    first = anchored(first, mode.masks[0], form.steps, 0u);
    second = anchored(second, mode.masks[1], form.steps, anchor);
    uvec4 block = pushed_indices(uvec4(0u), has_two ? first.indices + second.indices : first.indices,
        uint(bitCount(form.steps)), anchor);
    ivec4 p = ivec4(first.low.x, first.high.x, second.low.x, second.high.x) & 1;
    block = mode.number == 1 ? pushed(block, uint(p.x + p.z * 2), 2u)
                             : pushed(block, uint(p.x + p.y * 2 + (has_two ? p.z * 4 + p.w * 8 : 0)),
                                      has_two ? 4u : 2u);
    int bits = form.bits.x - 1;
    ivec4 codes = (first.low >> 1) + (first.high >> 1 << bits);
    if (has_two) codes += ((second.low >> 1) + (second.high >> 1 << bits)) << (2 * bits);
    uint width = uint(bits) * (has_two ? 4u : 2u);
    if (form.bits.w != 0) block = pushed(block, uint(codes.w), width);
    block = pushed(pushed(pushed(block, uint(codes.z), width), uint(codes.y), width), uint(codes.x), width);
    return pushed(block, uint((mode.choice * 2 + 1) << mode.number), uint(mode.number) + (has_two ? 7u : 1u));
}

uvec4 packed_planes(Mode mode, Line colour, Line scalar) {
    colour = anchored(colour, 0xFFFFu, mode.forms[0].steps, 0u);
    scalar = anchored(scalar, 0xFFFFu, mode.forms[1].steps, 0u);
    bool is_swapped = mode.choice >= 4;
    bool is_4 = mode.number == 4;
    uvec4 block = pushed_indices(uvec4(0u), is_swapped ? colour.indices : scalar.indices, is_4 ? 3u : 2u, 0u);
    block = pushed_indices(block, is_swapped ? scalar.indices : colour.indices, 2u, 0u);
    ivec4 bits = is_4 ? ivec4(5, 5, 5, 6) : ivec4(7, 7, 7, 8);
    uvec4 codes = uvec4(rotated(colour.low + scalar.low, mode.choice & 3) +
        (rotated(colour.high + scalar.high, mode.choice & 3) << bits));
    uint width = uint(bits.x) * 2u;
    block = pushed(pushed(block, codes.w, width + 2u), codes.z, width);
    return pushed(pushed(pushed(block, codes.y, width), codes.x, width), uint((mode.choice * 2 + 1) << mode.number),
        8u);
}

// Mode 5 holds any one colour exactly, a third of the way between two neighbouring endpoints.
uvec4 one_colour() {
    ivec4 colour = channels_of(even[0], odd[0]);
    ivec4 low = colour >> 1;
    ivec4 codes = low + ((low + colour - expanded(low, ivec4(7))) << 7);
    uvec4 block = pushed(pushed(uvec4(0u), 0x2AAAAAABu, 31u), uint(colour.w) * 257u, 16u);
    return pushed(pushed(pushed(pushed(block, uint(codes.z), 14u), uint(codes.y), 14u), uint(codes.x), 14u), 32u, 8u);
}

// An opaque block stays opaque.
Mode subsets_mode(int number, int shape, bool is_opaque) {
    uint mask = number == 6 ? 0u : shape_of(shape) & 0xFFFFu;
    int bits = number == 1 ? 7 : number == 7 ? 6 : 8;
    Form form = {number == 6 ? 15 : number == 1 ? 7 : 3, ivec4(bits, bits, bits, number >= 6 ? bits : 0),
                 number == 1 ? 1 : number == 6 && is_opaque ? 3 : 2};
    Mode made = {number, shape, {mask ^ 0xFFFFu, mask}, {form, form}};
    return made;
}

Mode planes_mode(int number, int choice) {
    ivec4 own = rotated(ivec4(0, 0, 0, 1), choice & 3);
    Form colour = {choice >= 4 ? 7 : 3, (1 - own) * (number == 4 ? 5 : 7), 0};
    Form scalar = {number == 4 && choice < 4 ? 7 : 3, own * (number == 4 ? 6 : 8), 0};
    Mode made = {number, choice, {0xFFFFu, 0xFFFFu}, {colour, scalar}};
    return made;
}

// A candidate is its estimated error, in 16ths, above 3 bits of its mode's number and 6 of its choice.
uint candidate(int error, int number, int choice) {
    return uint(min(error, 0x7FFFFF)) << 9 | uint(number << 6 | choice);
}

// What a mode with so many steps loses of a line's energy. These factors, and the constants below that stand for
// the rounding of each mode's endpoints, were fitted to photographs.
int loss(int along, int steps) { return (along >> 4) * (steps == 3 ? 37 : steps == 7 ? 10 : 3) >> 6; }

uint best_subsets(Moments whole, Moments part, int shape, bool is_opaque) {
    ivec2 energies = energies_of(spread_of(part, ivec4(1))) + energies_of(spread_of(rest_of(whole, part), ivec4(1)));
    if (!is_opaque) return candidate(energies.y + loss(energies.x, 3) + 2400, 7, shape);
    return min(candidate(energies.y + loss(energies.x, 7) + 375, 1, shape),
        candidate(energies.y + loss(energies.x, 3) + 60, 3, shape));
}

uint best_planes(Moments whole, int rotation) {
    ivec4 own = rotated(ivec4(0, 0, 0, 1), rotation);
    ivec2 colour = energies_of(spread_of(whole, 1 - own));
    int scalar = sum_of((whole.squares * 16 - whole.sums * whole.sums) * own);
    int beside = colour.y * 7 >> 3;
    return min(candidate(beside + loss(colour.x + scalar, 3) * 5 / 4 + 300, 5, rotation),
               min(candidate(beside + (loss(colour.x, 3) + loss(scalar, 7)) * 5 / 4 + 1400, 4, rotation),
                   candidate(beside + (loss(colour.x, 7) + loss(scalar, 3)) * 5 / 4 + 1400, 4, rotation + 4)));
}

uvec4 encode_bc7() {
    uint differences = 0u;
    EACH_TEXEL(i) differences |= (even[i] ^ even[0]) | (odd[i] ^ odd[0]);
    if (differences == 0u) return one_colour();

    Moments whole = moments_of(0xFFFFu);
    Spread spread = spread_of(whole, ivec4(1));
    ivec4 axis = axis_of(spread);
    bool is_opaque = whole.sums.w == 16 * 255;
    ivec2 energies = energies_of(spread);
    uint best = candidate(energies.y + loss(energies.x, 15) + 60, 6, 0);
    Moments moments = whole;  // of the first line

    // Texels of one ASTC partition with one plane lie on a line already.
    bool is_line = other_partitions == 0u && second_plane == 0u;
    if (best >> 9 > uint(is_line ? 512 : 256)) {
        ivec4 beside = second_axis(spread, axis);
        ivec4 ranks = abs(beside) * 4 + ivec4(1, 2, 3, 0);
        int widest = max(max(ranks.x, ranks.y), ranks.z) & 3;
        best = min(best, best_planes(whole, second_plane != 0u ? int(second_plane + 1u) & 3 : is_opaque ? widest : 0));
        NO_UNROLL for (uint i = 0u; i < 2u; ++i) {
            uint split = split_along(i == 0u ? beside : axis, whole);
            int shape = nearest_shape(i != 0u && other_partitions != 0u ? other_partitions : split);
            Moments part = moments_of(~shape_of(shape) & 0xFFFFu);
            uint own = best_subsets(whole, part, shape, is_opaque);
            if (own < best) moments = part;
            best = min(best, own);
        }
    }

    int number = int(best >> 6 & 7u);
    bool has_planes = number >> 1 == 2;
    Mode mode = has_planes ? planes_mode(number, int(best & 63u)) : subsets_mode(number, int(best & 63u), is_opaque);
    Line first = {ivec4(0), ivec4(0), uvec2(0u)}, second = first;
    NO_UNROLL for (uint i = 0u; i < (number == 6 ? 1u : 2u); ++i) {
        Form form = i == 0u ? mode.forms[0] : mode.forms[1];
        second =
            fit(i == 0u ? mode.masks[0] : mode.masks[1], moments, axis_of(spread_of(moments, min(form.bits, 1))), form);
        if (i == 0u) first = second;
        if (!has_planes) moments = rest_of(whole, moments);
    }
    return has_planes ? packed_planes(mode, first, second) : packed_subsets(mode, first, second);
}
