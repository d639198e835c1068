#include "astc/endpoints.hpp"

#include <algorithm>

namespace whittle::astc {
namespace {

using Values = std::array<int, 8>;

constexpr int kHdrOne = 0x780;

int sign_extend(int value, int bits) {
    const int sign = 1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

Endpoints clamped(Endpoints ends) {
    for (Colour* colour : {&ends.low, &ends.high}) {
        for (int& channel : *colour) channel = std::clamp(channel, 0, ends.hdr_colour ? 0xFFF : 0xFF);
    }
    return ends;
}

/// Turns each pair of a base and an offset into its two ends, which are not yet clamped.
Values add_offsets(Values v) {
    for (std::size_t i = 0; i < v.size(); i += 2) {
        v[i] = v[i] >> 1 | (v[i + 1] & 0x80);
        v[i + 1] = v[i] + sign_extend(v[i + 1] >> 1, 6);
    }
    return v;
}

Endpoints luminance(int low, int high, int low_alpha = 0xFF, int high_alpha = 0xFF) {
    return clamped({{low, low, low, low_alpha}, {high, high, high, high_alpha}});
}

Endpoints scaled(const Values& v, int low_alpha, int high_alpha) {
    return {{v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, low_alpha},
            {v[0], v[1], v[2], high_alpha}};
}

Colour blue_contract(const Colour& c) { return {(c[0] + c[2]) >> 1, (c[1] + c[2]) >> 1, c[2], c[3]}; }

Endpoints direct(const Values& v, bool has_alpha) {
    const Colour even{v[0], v[2], v[4], has_alpha ? v[6] : 0xFF};
    const Colour odd{v[1], v[3], v[5], has_alpha ? v[7] : 0xFF};
    if (v[1] + v[3] + v[5] >= v[0] + v[2] + v[4]) return clamped({even, odd});
    return clamped({blue_contract(odd), blue_contract(even)});
}

/// `major` is the channel that was stored as red.
Endpoints hdr(Colour low, Colour high, int major = 0) {
    std::swap(low[0], low[static_cast<std::size_t>(major)]);
    std::swap(high[0], high[static_cast<std::size_t>(major)]);
    low[3] = high[3] = kHdrOne;
    return clamped({low, high, true, true});
}

Endpoints hdr_luminance(int low, int high) { return hdr({low, low, low}, {high, high, high}); }

Endpoints hdr_small_range(const Values& v) {
    const bool coarse = (v[0] & 0x80) != 0;
    const int shift = coarse ? 2 : 1;
    const int offset_mask = coarse ? 0x1F : 0x0F;
    const int low = (v[1] & ~offset_mask) << 4 | (v[0] & 0x7F) << shift;
    return hdr_luminance(low, low + ((v[1] & offset_mask) << shift));
}

/// Where a spare bit goes: into which of the mode's numbers, and at which bit.
struct Place {
    std::size_t number;
    int bit;
};

Endpoints hdr_scaled(const Values& v) {
    enum : std::size_t { R, G, B, S };
    constexpr Place kPlaces[6][7] = {
        {{R, 9}, {R, 8}, {R, 7}, {R, 10}, {R, 6}, {S, 6}, {S, 5}},
        {{R, 8}, {G, 5}, {R, 7}, {B, 5}, {R, 6}, {R, 10}, {R, 9}},
        {{R, 9}, {R, 8}, {R, 7}, {R, 6}, {S, 7}, {S, 6}, {S, 5}},
        {{R, 8}, {G, 5}, {R, 7}, {B, 5}, {R, 6}, {S, 6}, {S, 5}},
        {{G, 6}, {G, 5}, {B, 6}, {B, 5}, {R, 6}, {R, 7}, {S, 5}},
        {{G, 6}, {G, 5}, {B, 6}, {B, 5}, {R, 6}, {S, 6}, {S, 5}},
    };
    const int low_bits = v[0] >> 6;
    const int high_bits = v[1] >> 7 | v[2] >> 7 << 1;
    const int mode = high_bits != 3 ? low_bits : low_bits != 3 ? 4 : 5;
    const int major = high_bits != 3 ? high_bits : low_bits % 3;

    int n[] = {v[0] & 0x3F, v[1] & 0x1F, v[2] & 0x1F, v[3] & 0x1F};
    const int spare[] = {v[1] >> 6, v[1] >> 5, v[2] >> 6, v[2] >> 5, v[3] >> 7, v[3] >> 6, v[3] >> 5};
    for (std::size_t i = 0; i < std::size(spare); ++i)
        n[kPlaces[mode][i].number] |= (spare[i] & 1) << kPlaces[mode][i].bit;
    for (int& number : n) number <<= std::max(mode, 1);

    const Colour high = mode == 5 ? Colour{n[R], n[G], n[B]} : Colour{n[R], n[R] - n[G], n[R] - n[B]};
    return hdr({high[0] - n[S], high[1] - n[S], high[2] - n[S]}, high, major);
}

Endpoints hdr_direct(const Values& v) {
    const int major = v[4] >> 7 | v[5] >> 7 << 1;
    if (major == 3)
        return hdr({v[0] << 4, v[2] << 4, (v[4] & 0x7F) << 5}, {v[1] << 4, v[3] << 4, (v[5] & 0x7F) << 5});

    enum : std::size_t { A, B0, B1, C, D0, D1 };
    constexpr Place kPlaces[8][6] = {
        {{B0, 6}, {B1, 6}, {D0, 6}, {D1, 6}, {D0, 5}, {D1, 5}},
        {{B0, 6}, {B1, 6}, {B0, 7}, {B1, 7}, {D0, 5}, {D1, 5}},
        {{A, 9}, {C, 6}, {D0, 6}, {D1, 6}, {D0, 5}, {D1, 5}},
        {{B0, 6}, {B1, 6}, {A, 9}, {C, 6}, {D0, 5}, {D1, 5}},
        {{B0, 6}, {B1, 6}, {B0, 7}, {B1, 7}, {A, 9}, {A, 10}},
        {{A, 9}, {A, 10}, {C, 7}, {C, 6}, {D0, 5}, {D1, 5}},
        {{B0, 6}, {B1, 6}, {A, 11}, {C, 6}, {A, 9}, {A, 10}},
        {{A, 9}, {A, 10}, {A, 11}, {C, 6}, {D0, 5}, {D1, 5}},
    };
    constexpr int kOffsetBits[] = {7, 6, 7, 6, 5, 6, 5, 6};
    const int mode = v[1] >> 7 | v[2] >> 7 << 1 | v[3] >> 7 << 2;

    int n[] = {v[0] | (v[1] & 0x40) << 2, v[2] & 0x3F, v[3] & 0x3F, v[1] & 0x3F, v[4] & 0x1F, v[5] & 0x1F};
    const int spare[] = {v[2] >> 6, v[3] >> 6, v[4] >> 6, v[5] >> 6, v[4] >> 5, v[5] >> 5};
    for (std::size_t i = 0; i < std::size(spare); ++i)
        n[kPlaces[mode][i].number] |= (spare[i] & 1) << kPlaces[mode][i].bit;
    n[D0] = sign_extend(n[D0], kOffsetBits[mode]);
    n[D1] = sign_extend(n[D1], kOffsetBits[mode]);
    for (int& number : n) number *= 8 >> mode / 2;

    const Colour high{n[A], n[A] - n[B0], n[A] - n[B1]};
    return hdr({high[0] - n[C], high[1] - n[C] - n[D0], high[2] - n[C] - n[D1]}, high, major);
}

Endpoints with_alpha(Endpoints ends, int low, int high, bool is_hdr) {
    ends.low[3] = low;
    ends.high[3] = high;
    ends.hdr_alpha = is_hdr;
    return clamped(ends);
}

Endpoints hdr_direct_with_hdr_alpha(const Values& v) {
    const int mode = v[6] >> 7 | v[7] >> 7 << 1;
    const int a = v[6] & 0x7F;
    const int b = v[7] & 0x7F;
    if (mode == 3) return with_alpha(hdr_direct(v), a << 5, b << 5, true);
    const int low = a | (b << (mode + 1) & 0x780);
    const int scale = 16 >> mode;
    return with_alpha(hdr_direct(v), low * scale, (low + sign_extend(b, 6 - mode)) * scale, true);
}

}  // namespace

Endpoints decode_endpoints(std::uint32_t mode, Values v) {
    switch (mode) {
    case 0: return luminance(v[0], v[1]);
    case 1: {
        const int low = v[0] >> 2 | (v[1] & 0xC0);
        return luminance(low, low + (v[1] & 0x3F));
    }
    case 2:
        return v[1] >= v[0] ? hdr_luminance(v[0] << 4, v[1] << 4)
                            : hdr_luminance((v[1] << 4) + 8, (v[0] << 4) - 8);
    case 3: return hdr_small_range(v);
    case 4: return luminance(v[0], v[1], v[2], v[3]);
    case 5: v = add_offsets(v); return luminance(v[0], v[1], v[2], v[3]);
    case 6: return scaled(v, 0xFF, 0xFF);
    case 7: return hdr_scaled(v);
    case 8: return direct(v, false);
    case 9: return direct(add_offsets(v), false);
    case 10: return scaled(v, v[4], v[5]);
    case 11: return hdr_direct(v);
    case 12: return direct(v, true);
    case 13: return direct(add_offsets(v), true);
    case 14: return with_alpha(hdr_direct(v), v[6], v[7], false);
    default: return hdr_direct_with_hdr_alpha(v);
    }
}

}  // namespace whittle::astc
