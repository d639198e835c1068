// What is known of an integer, and how each operation carries that over. The functions take any kind of word,
// so that the tests can run them on a solver's terms and prove them.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace whittle::analysis {

// A word has C++'s wrapping operators, and these.
using Word = std::uint32_t;
constexpr Word like(Word /*width*/, std::int64_t value) { return static_cast<Word>(value); }
constexpr Word width_of(Word /*word*/) { return 32; }
constexpr Word ite(bool condition, Word yes, Word no) { return condition ? yes : no; }
constexpr bool ult(Word a, Word b) { return a < b; }
constexpr bool ule(Word a, Word b) { return a <= b; }
constexpr bool slt(Word a, Word b) { return static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b); }
constexpr bool sle(Word a, Word b) { return !slt(b, a); }
constexpr Word shl(Word a, Word b) { return b < 32 ? a << b : 0; }
constexpr Word lshr(Word a, Word b) { return b < 32 ? a >> b : 0; }
constexpr Word ashr(Word a, Word b) {
    return static_cast<Word>(static_cast<std::int32_t>(a) >> (b < 32 ? b : 31));
}
constexpr Word udiv(Word a, Word b) { return b != 0 ? a / b : ~Word{0}; }
constexpr bool product_fits(Word a, Word b) { return std::uint64_t{a} * b >> 32 == 0; }

// clang-format off
template <class W> W umin(W a, W b) { return ite(ult(a, b), a, b); }
template <class W> W umax(W a, W b) { return ite(ult(a, b), b, a); }
template <class W> W smin(W a, W b) { return ite(slt(a, b), a, b); }
template <class W> W smax(W a, W b) { return ite(slt(a, b), b, a); }
template <class W> W sign_bit(W w) { return ~lshr(like(w, -1), like(w, 1)); }
template <class W> W lowest_bit(W w) { return w & (like(w, 0) - w); }
// clang-format on

/// With all bits below the highest set too.
template <class W>
W smear(W w) {
    for (const int shift : {1, 2, 4, 8, 16}) w = w | lshr(w, like(w, shift));
    return w;
}

template <class W>
struct BoundsOf {
    W zeros;  ///< bits that are surely 0
    W ones;
    W low;  ///< unsigned
    W high;
    W signed_low;
    W signed_high;

    auto contains(W w) const {
        return (w & zeros) == like(w, 0) && (w & ones) == ones && ule(low, w) && ule(w, high) &&
               sle(signed_low, w) && sle(w, signed_high);
    }
};

using Bounds = BoundsOf<Word>;

template <class W>
BoundsOf<W> anything(W w) {
    return {like(w, 0), like(w, 0), like(w, 0), like(w, -1), sign_bit(w), ~sign_bit(w)};
}

template <class W>
BoundsOf<W> exactly(W w) {
    return {~w, w, w, w, w, w};
}

/// Lets the bits and the two ranges learn from each other.
template <class W>
BoundsOf<W> tighten(BoundsOf<W> a) {
    const W sign = sign_bit(a.low);
    a.low = umax(a.low, a.ones);
    a.high = umin(a.high, ~a.zeros);
    a.signed_low = smax(a.signed_low, a.ones | (sign & ~a.zeros));
    a.signed_high = smin(a.signed_high, ~a.zeros & ~(sign & ~a.ones));
    const auto has_one_sign = ult(a.signed_low ^ a.signed_high, sign);
    a.low = ite(has_one_sign, umax(a.low, a.signed_low), a.low);
    a.high = ite(has_one_sign, umin(a.high, a.signed_high), a.high);
    const auto has_one_top = ult(a.low ^ a.high, sign);
    a.signed_low = ite(has_one_top, smax(a.signed_low, a.low), a.signed_low);
    a.signed_high = ite(has_one_top, smin(a.signed_high, a.high), a.signed_high);
    const W common = ~smear(a.low ^ a.high);
    a.ones = a.ones | (a.low & common);
    a.zeros = a.zeros | (~a.low & common);
    return a;
}

/// Of a value that both describe.
template <class W>
BoundsOf<W> both(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return {a.zeros | b.zeros,
            a.ones | b.ones,
            umax(a.low, b.low),
            umin(a.high, b.high),
            smax(a.signed_low, b.signed_low),
            smin(a.signed_high, b.signed_high)};
}

template <class W>
BoundsOf<W> either(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return {a.zeros & b.zeros,
            a.ones & b.ones,
            umin(a.low, b.low),
            umax(a.high, b.high),
            smin(a.signed_low, b.signed_low),
            smax(a.signed_high, b.signed_high)};
}

template <class W>
BoundsOf<W> between(W low, W high) {
    BoundsOf<W> result = anything(low);
    result.low = low;
    result.high = high;
    return result;
}

template <class W>
BoundsOf<W> invert(const BoundsOf<W>& a) {
    return {a.ones, a.zeros, ~a.high, ~a.low, ~a.signed_high, ~a.signed_low};
}

/// Of the value with its top bit flipped, which turns signed order into unsigned order and back.
template <class W>
BoundsOf<W> flip_sign(const BoundsOf<W>& a) {
    const W sign = sign_bit(a.low);
    const W known = (a.zeros | a.ones) & sign;
    return {a.zeros ^ known,      a.ones ^ known, a.signed_low ^ sign,
            a.signed_high ^ sign, a.low ^ sign,   a.high ^ sign};
}

template <class W>
BoundsOf<W> bit_and(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    BoundsOf<W> result = between(like(a.low, 0), umin(a.high, b.high));
    result.zeros = a.zeros | b.zeros;
    result.ones = a.ones & b.ones;
    return result;
}

template <class W>
BoundsOf<W> bit_or(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return invert(bit_and(invert(a), invert(b)));
}

template <class W>
BoundsOf<W> bit_xor(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    BoundsOf<W> result = anything(a.low);
    result.zeros = (a.zeros & b.zeros) | (a.ones & b.ones);
    result.ones = (a.zeros & b.ones) | (a.ones & b.zeros);
    return result;
}

template <class W>
BoundsOf<W> add(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    BoundsOf<W> result = anything(a.low);
    // A carry is known where it is the same in the largest sum and the smallest.
    const W largest = ~a.zeros + ~b.zeros;
    const W smallest = a.ones + b.ones;
    const W known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(largest ^ smallest);
    result.zeros = ~smallest & known;
    result.ones = smallest & known;
    // A range survives if both its ends wrap alike.
    const W low = a.low + b.low;
    const W high = a.high + b.high;
    const auto is_whole = ult(low, a.low) == ult(high, a.high);
    result.low = ite(is_whole, low, result.low);
    result.high = ite(is_whole, high, result.high);
    const W signed_low = a.signed_low + b.signed_low;
    const W signed_high = a.signed_high + b.signed_high;
    const W zero = like(low, 0);
    const auto fits = slt(signed_low, a.signed_low) == slt(b.signed_low, zero) &&
                      slt(signed_high, a.signed_high) == slt(b.signed_high, zero);
    result.signed_low = ite(fits, signed_low, result.signed_low);
    result.signed_high = ite(fits, signed_high, result.signed_high);
    return result;
}

template <class W>
BoundsOf<W> subtract(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return invert(add(invert(a), b));
}

/// Of `a - b`, where `b <= a`; `gap` is 1 if `b < a`, and else 0.
template <class W>
BoundsOf<W> subtract_lower(const BoundsOf<W>& a, const BoundsOf<W>& b, W gap) {
    return between(gap, a.high - b.low);
}

template <class W>
BoundsOf<W> magnitude(const BoundsOf<W>& a) {
    const W zero = like(a.low, 0);
    return between(zero, umax(zero - smin(a.signed_low, zero), smax(a.signed_high, zero)));
}

template <class W>
BoundsOf<W> multiply(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    BoundsOf<W> result = anything(a.low);
    result.zeros = lowest_bit(~a.zeros) * lowest_bit(~b.zeros) - like(a.low, 1);
    const auto fits = product_fits(a.high, b.high);
    result.low = ite(fits, a.low * b.low, result.low);
    result.high = ite(fits, a.high * b.high, result.high);
    const W x = magnitude(a).high;
    const W y = magnitude(b).high;
    const auto is_small = product_fits(x, y) && ult(x * y, sign_bit(x));
    result.signed_low = ite(is_small, like(x, 0) - x * y, result.signed_low);
    result.signed_high = ite(is_small, x * y, result.signed_high);
    return result;
}

/// Of `a * (whole - weight) + b * weight`.
template <class W>
BoundsOf<W> blend(const BoundsOf<W>& a, const BoundsOf<W>& b, const BoundsOf<W>& weight, W whole) {
    const W highest = umax(a.high, b.high);
    return between(like(whole, 0), ite(ule(weight.high, whole) && product_fits(highest, whole),
                                       highest * whole, like(whole, -1)));
}

// A shift is by less than the width.
template <class W>
BoundsOf<W> shift_left(const BoundsOf<W>& a, const BoundsOf<W>& by) {
    BoundsOf<W> result = anything(a.low);
    const W most = umin(by.high, width_of(a.low) - like(a.low, 1));
    const auto is_fixed = by.low == most;
    result.zeros = ~shl(ite(is_fixed, ~a.zeros, like(most, 0) - lowest_bit(~a.zeros)), by.low);
    result.ones = ite(is_fixed, shl(a.ones, most), result.ones);
    const auto fits = lshr(shl(a.high, most), most) == a.high;
    result.low = ite(fits, shl(a.low, by.low), result.low);
    result.high = ite(fits, shl(a.high, most), result.high);
    const auto keeps_sign = is_fixed && ashr(shl(a.signed_low, most), most) == a.signed_low &&
                            ashr(shl(a.signed_high, most), most) == a.signed_high;
    result.signed_low = ite(keeps_sign, shl(a.signed_low, most), result.signed_low);
    result.signed_high = ite(keeps_sign, shl(a.signed_high, most), result.signed_high);
    return result;
}

template <class W>
BoundsOf<W> shift_right(const BoundsOf<W>& a, const BoundsOf<W>& by) {
    BoundsOf<W> result = between(lshr(a.low, by.high), lshr(a.high, by.low));
    result.zeros = ite(by.low == by.high, ~lshr(~a.zeros, by.low), result.zeros);
    result.ones = ite(by.low == by.high, lshr(a.ones, by.low), result.ones);
    return result;
}

template <class W>
BoundsOf<W> shift_right_signed(const BoundsOf<W>& a, const BoundsOf<W>& by) {
    BoundsOf<W> result = anything(a.low);
    result.zeros = ite(by.low == by.high, ashr(a.zeros, by.low), result.zeros);
    result.ones = ite(by.low == by.high, ashr(a.ones, by.low), result.ones);
    result.signed_low = smin(ashr(a.signed_low, by.low), ashr(a.signed_low, by.high));
    result.signed_high = smax(ashr(a.signed_high, by.low), ashr(a.signed_high, by.high));
    return result;
}

// A divisor is not 0.
template <class W>
BoundsOf<W> divide(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return between(udiv(a.low, b.high), udiv(a.high, umax(b.low, like(a.low, 1))));
}

template <class W>
BoundsOf<W> remainder(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return between(like(a.low, 0), umin(a.high, b.high - like(a.low, 1)));
}

template <class W>
BoundsOf<W> lesser(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    BoundsOf<W> result = either(a, b);
    result.high = umin(a.high, b.high);
    return result;
}

template <class W>
BoundsOf<W> greater(const BoundsOf<W>& a, const BoundsOf<W>& b) {
    return invert(lesser(invert(a), invert(b)));
}

/// Of a value that is at most `other`, or below it if `gap` is 1.
template <class W>
BoundsOf<W> up_to(const BoundsOf<W>& other, W gap) {
    return between(like(gap, 0), other.high - gap);
}

/// Of a value within `a` that is not `excluded`.
template <class W>
BoundsOf<W> other_than(BoundsOf<W> a, W excluded) {
    const W one = like(excluded, 1);
    a.low = ite(a.low == excluded, a.low + one, a.low);
    a.high = ite(a.high == excluded, a.high - one, a.high);
    a.signed_low = ite(a.signed_low == excluded, a.signed_low + one, a.signed_low);
    a.signed_high = ite(a.signed_high == excluded, a.signed_high - one, a.signed_high);
    return a;
}

/// Of a value whose bits under `mask` are those of `masked`.
template <class W>
BoundsOf<W> unmask(const BoundsOf<W>& masked, W mask) {
    BoundsOf<W> result = anything(mask);
    result.zeros = masked.zeros & mask;
    result.ones = masked.ones;
    return result;
}

/// Of a loop's counter that goes up by `step` from `start`, as long as it is within `running`.
template <class W>
BoundsOf<W> count_up(const BoundsOf<W>& start, const BoundsOf<W>& running, W step) {
    BoundsOf<W> result = anything(step);
    const W fixed = lowest_bit(step) - like(step, 1);
    result.zeros = start.zeros & fixed;
    result.ones = start.ones & fixed;
    const auto fits = ule(running.high, running.high + step);
    result.low = ite(fits, start.low, result.low);
    result.high = ite(fits, umax(start.high, running.high + step), result.high);
    return result;
}

}  // namespace whittle::analysis
