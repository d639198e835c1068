// The value and certainty columns of operations.inc, as inline code. evaluate.hpp is the plain way to them.
#pragma once

#include "spirv/evaluate.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace whittle::spirv::semantics {

constexpr Certainty exact = Certainty::Exact;
constexpr Certainty needs(bool holds) { return holds ? exact : Certainty::Undefined; }
constexpr Certainty agreed(bool holds) { return holds ? exact : Certainty::Chosen; }

/// Neither is a NaN, and they are not zeros of two signs.
inline bool have_order(double x, double y) {
    return x < y || x > y || (x == y && std::signbit(x) == std::signbit(y));
}
inline Certainty clamps(double x, double low, double high) {
    return std::min(needs(!(low > high)), agreed(have_order(x, low) && have_order(std::max(x, low), high)));
}
/// Of two NaNs the first is passed on, in whichever order a compiler gives them to the processor.
template <class Real>
Real unless_nan(Real x, Real y) {
    return std::isnan(x) ? x : y;
}
/// The remainder with the sign of `y`.
inline double modulo(double x, double y) {
    const double rest = std::fmod(x, y);
    return rest == 0 ? std::copysign(0.0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}
template <class Signed>
Signed rest(Signed a, Signed b) {
    return b == 0 || b == -1 ? 0 : a % b;
}
template <class Word>
int highest_bit(Word a) {
    return static_cast<int>(std::bit_width(a)) - 1;
}
template <class Word>
Word reversed(Word a, unsigned width) {
    Word result = 0;
    for (unsigned bit = 0; bit < width; ++bit) result = result << 1 | (a >> bit & 1);
    return result;
}

template <Op op>
struct Row;

/// The operands of one lane, under the names that the rows use. Where the widths are constants, a loop over
/// a row on 32-bit words becomes vector instructions.
template <class Word>
struct Lane {
    using Signed = std::make_signed_t<Word>;
    using Real = std::conditional_t<sizeof(Word) == 4, float, double>;
    struct Cell {
        Word bits;
        unsigned width;

        Signed as_signed() const {
            const unsigned spare = (8 * sizeof(Word) - width) % (8 * sizeof(Word));
            return static_cast<Signed>(bits << spare) >> spare;
        }
        Real as_real() const { return decode_float<Real>(bits, width); }
    };

    std::array<Cell, 4> args;
    unsigned result_width;

    /// A float is rounded, and an integer is cut off.
    template <class Value>
    static Cell encode(Value value, unsigned width) {
        if constexpr (std::is_same_v<Value, Cell>)
            return encode(value.bits, width);
        else if constexpr (std::is_floating_point_v<Value>)
            return {static_cast<Word>(encode_float(value, width)), width};
        else
            return {static_cast<Word>(static_cast<Word>(value) & lane_mask(width)), width};
    }
    /// One step of a formula.
    template <Op op>
    static Cell apply(const std::array<Cell, 4>& cells) {
        return Row<op>::value(
            Lane{cells, Row<op>::kIsComparison ? 1 : cells[op == Op::Select ? 1 : 0].width});
    }
};

// The compiler drops the names that a row does not use.
#define WHITTLE_NAME_OPERANDS                                                                           \
    [[maybe_unused]] const auto A = lane.args[0], B = lane.args[1], C = lane.args[2], D = lane.args[3]; \
    [[maybe_unused]] const auto a = A.bits, b = B.bits, c = C.bits, d = D.bits;                         \
    [[maybe_unused]] const auto sa = A.as_signed(), sb = B.as_signed(), sc = C.as_signed();             \
    [[maybe_unused]] const auto x = A.as_real(), y = B.as_real(), z = C.as_real();                      \
    [[maybe_unused]] const double u = x, v = y;                                                         \
    [[maybe_unused]] const unsigned width = A.width, result_width = lane.result_width;                  \
    [[maybe_unused]] const auto limit = 2 * static_cast<decltype(x)>(1ULL << (result_width - 1));

#define PRIMITIVE(name, traits, steps, expression, condition, ...)                                      \
    template <>                                                                                         \
    struct Row<Op::name> {                                                                              \
        using enum Operation::Trait;                                                                    \
        static constexpr bool kIsComparison = ((traits)&kComparison) != 0;                              \
        template <class L>                                                                              \
        static typename L::Cell value(const L& lane) {                                                  \
            WHITTLE_NAME_OPERANDS                                                                       \
            [[maybe_unused]] const auto whole = [](auto n) {                                            \
                return static_cast<decltype(L::Cell::bits)>(n);                                         \
            };                                                                                          \
            [[maybe_unused]] const auto signed_whole = [](auto n) {                                     \
                return static_cast<typename L::Signed>(n);                                              \
            };                                                                                          \
            [[maybe_unused]] const auto nearest = [&](auto n) {                                         \
                return result_width == 32 ? static_cast<float>(n) : static_cast<typename L::Real>(n);   \
            };                                                                                          \
            [[maybe_unused]] const auto integer = [&](std::uint64_t n) { return L::encode(n, width); }; \
            [[maybe_unused]] const auto real = [&](float n) { return L::encode(n, width); };            \
            return L::encode(expression, result_width);                                                 \
        }                                                                                               \
        template <class L>                                                                              \
        static Certainty certainty(const L& lane, typename L::Cell given) {                             \
            WHITTLE_NAME_OPERANDS                                                                       \
            [[maybe_unused]] const auto result = given.as_real();                                       \
            [[maybe_unused]] const auto is = [&](double n) {                                            \
                return L::encode(n, result_width).bits == given.bits;                                   \
            };                                                                                          \
            return condition;                                                                           \
        }                                                                                               \
    };
#define COMPOUND PRIMITIVE
#define F(name, ...) L::template apply<Op::name>({{__VA_ARGS__}})
#include "spirv/operations.inc"
#undef WHITTLE_NAME_OPERANDS

}  // namespace whittle::spirv::semantics
