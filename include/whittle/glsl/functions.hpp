// A part of <whittle/glsl.hpp>: the built-in functions, by the formulas of the GLSL specification.
#pragma once

#include <whittle/glsl/vectors.hpp>

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace whittle::glsl {
inline namespace cpp {

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define WHITTLE_1(name, result) \
    template <detail::Operand A> \
    constexpr auto name(const A& first) { return detail::each([](auto x) { return result; }, first); }
#define WHITTLE_2(name, result) \
    template <detail::Operand A, detail::Operand B> \
    constexpr auto name(const A& first, const B& second) { return detail::each([](auto x, auto y) { return result; }, first, second); }
#define WHITTLE_3(name, result) \
    template <detail::Operand A, detail::Operand B, detail::Operand C> \
    constexpr auto name(const A& first, const B& second, const C& third) { \
        return detail::each([](auto x, auto y, auto z) { return result; }, first, second, third); }
// As whittle's executor has them: rounded from double precision.
#define WHITTLE_REAL(name) WHITTLE_1(name, static_cast<float>(std::name(static_cast<double>(x))))

WHITTLE_REAL(sin) WHITTLE_REAL(cos) WHITTLE_REAL(tan) WHITTLE_REAL(asin) WHITTLE_REAL(acos) WHITTLE_REAL(atan)
WHITTLE_REAL(sinh) WHITTLE_REAL(cosh) WHITTLE_REAL(tanh) WHITTLE_REAL(asinh) WHITTLE_REAL(acosh) WHITTLE_REAL(atanh)
WHITTLE_REAL(exp) WHITTLE_REAL(exp2) WHITTLE_REAL(log) WHITTLE_REAL(log2) WHITTLE_REAL(sqrt)
WHITTLE_REAL(floor) WHITTLE_REAL(ceil) WHITTLE_REAL(trunc)
WHITTLE_1(roundEven, std::nearbyint(static_cast<float>(x)))
WHITTLE_1(round, std::nearbyint(static_cast<float>(x)))
WHITTLE_1(inversesqrt, static_cast<float>(1 / std::sqrt(static_cast<double>(x))))
WHITTLE_1(radians, static_cast<float>(x * (std::numbers::pi / 180)))
WHITTLE_1(degrees, static_cast<float>(x * (180 / std::numbers::pi)))
WHITTLE_1(fract, x - std::floor(x))
WHITTLE_1(abs, static_cast<decltype(x)>(x <= 0 ? 0 - detail::wrapping(x) : detail::wrapping(x)))
WHITTLE_1(sign, static_cast<decltype(x)>(x > 0 ? 1 : x < 0 ? -1 : 0))
WHITTLE_1(isnan, std::isnan(x))
WHITTLE_1(isinf, std::isinf(x))
WHITTLE_1(floatBitsToInt, std::bit_cast<int>(x))
WHITTLE_1(floatBitsToUint, std::bit_cast<uint>(x))
WHITTLE_1(intBitsToFloat, std::bit_cast<float>(x))
WHITTLE_1(uintBitsToFloat, std::bit_cast<float>(x))
WHITTLE_1(bitCount, std::popcount(static_cast<uint>(x)))
WHITTLE_1(findLSB, x == 0 ? -1 : std::countr_zero(static_cast<uint>(x)))
WHITTLE_1(findMSB, 31 - std::countl_zero(static_cast<uint>(std::cmp_less(x, 0) ? ~x : x)))
WHITTLE_2(atan, static_cast<float>(std::atan2(static_cast<double>(x), static_cast<double>(y))))
WHITTLE_2(pow, static_cast<float>(std::pow(static_cast<double>(x), static_cast<double>(y))))
WHITTLE_2(mod, x - y * std::floor(x / y))
WHITTLE_2(min, y < x ? y : x)
WHITTLE_2(max, x < y ? y : x)
WHITTLE_2(step, y < x ? 0.F : 1.F)
WHITTLE_2(ldexp, std::ldexp(x, static_cast<int>(y)))
WHITTLE_2(lessThan, x < y)
WHITTLE_2(lessThanEqual, x <= y)
WHITTLE_2(greaterThan, x > y)
WHITTLE_2(greaterThanEqual, x >= y)
WHITTLE_2(equal, x == y)
WHITTLE_2(notEqual, x != y)
WHITTLE_3(clamp, std::min(std::max(x, y), z))
WHITTLE_3(fma, x * y + z)
WHITTLE_3(smoothstep, [](float t) { return t * t * (3 - 2 * t); }(std::clamp((z - x) / (y - x), 0.F, 1.F)))
#undef WHITTLE_1
#undef WHITTLE_2
#undef WHITTLE_3
#undef WHITTLE_REAL
    // clang-format on

    /// C++ reads GLSL's `not(v)` as `!(v)`.
    namespace detail {
    template <HasLanes A>
    constexpr auto operator!(const A& a) {
        return each([](bool x) { return !x; }, a);
    }
}  // namespace detail

template <detail::HasLanes A>
constexpr bool any(const A& a) {
    return !(a == Vector<bool, A::kLanes>(false));
}
template <detail::HasLanes A>
constexpr bool all(const A& a) {
    return a == Vector<bool, A::kLanes>(true);
}

template <detail::Operand A, detail::Operand B, detail::Operand C>
constexpr auto mix(const A& a, const B& b, const C& weight) {
    if constexpr (std::is_same_v<detail::Common<C>, bool>) {
        return detail::each([](auto x, auto y, auto second) { return second != 0 ? y : x; }, a, b, weight);
    } else {
        return detail::each([](auto x, auto y, auto t) { return x * (1 - t) + y * t; }, a, b, weight);
    }
}

// Bits.
template <detail::Operand A>
constexpr auto bitfieldExtract(const A& value, int offset, int bits) {
    return detail::each(
        [=](auto x) { return bits == 0 ? decltype(x){} : x << (32 - offset - bits) >> (32 - bits); }, value);
}
template <detail::Operand A, detail::Operand B>
constexpr auto bitfieldInsert(const A& base, const B& insert, int offset, int bits) {
    const uint mask = bits == 0 ? 0 : ~0U >> (32 - bits) << offset;
    return detail::each(
        [=](auto x, auto y) {
            return static_cast<decltype(x)>((static_cast<uint>(x) & ~mask) |
                                            (static_cast<uint>(y) << (offset & 31) & mask));
        },
        base, insert);
}
template <detail::Operand A>
constexpr auto bitfieldReverse(const A& value) {
    return detail::each(
        [](auto x) {
            uint reversed = 0;
            for (int bit = 0; bit < 32; ++bit) reversed |= (static_cast<uint>(x) >> bit & 1) << (31 - bit);
            return static_cast<decltype(x)>(reversed);
        },
        value);
}
template <class A, class B, class Out>
constexpr void umulExtended(const A& a, const B& b, Out& high, Out& low) {
    const Out product = a * b;
    high = detail::each([](uint x, uint y) { return static_cast<uint>(std::uint64_t{x} * y >> 32); }, a, b);
    low = product;
}
template <class A, class B, class Out>
constexpr void imulExtended(const A& a, const B& b, Out& high, Out& low) {
    const Out product =
        detail::each([](int x, int y) { return static_cast<int>(std::int64_t{x} * y); }, a, b);
    high = detail::each([](int x, int y) { return static_cast<int>(std::int64_t{x} * y >> 32); }, a, b);
    low = product;
}
template <class A, class B, class Out>
constexpr Out uaddCarry(const A& a, const B& b, Out& carry) {
    const Out sum = a + b;
    carry = Out(lessThan(sum, a));
    return sum;
}
template <class A, class B, class Out>
constexpr Out usubBorrow(const A& a, const B& b, Out& borrow) {
    const Out difference = a - b;
    borrow = Out(lessThan(a, b));
    return difference;
}

// Packing.
namespace detail {
template <int N>
uint pack(const Vector<float, N>& value, bool is_signed) {
    const auto scale = static_cast<float>((1 << (32 / N - (is_signed ? 1 : 0))) - 1);
    uint word = 0;
    for (int i = 0; i < N; ++i)
        word = bitfieldInsert(word,
                              static_cast<int>(round(clamp(value[i], is_signed ? -1.F : 0.F, 1.F) * scale)),
                              32 / N * i, 32 / N);
    return word;
}
template <int N, class Word>
Vector<float, N> unpack(Word word) {
    const auto scale = static_cast<float>((1 << (32 / N - (std::is_signed_v<Word> ? 1 : 0))) - 1);
    Vector<float, N> value;
    for (int i = 0; i < N; ++i)
        value[i] = std::max(static_cast<float>(bitfieldExtract(word, 32 / N * i, 32 / N)) / scale, -1.F);
    return value;
}
inline uint to_half(float value) {
    const uint sign = std::signbit(value) ? 0x8000 : 0;
    if (!(std::abs(value) < 65520)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
    const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
    return sign + (static_cast<uint>(exponent + 14) << 10) +
           static_cast<uint>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)));
}
inline float from_half(uint bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const float size = exponent == 31
                           ? std::bit_cast<float>(0x7F800000 | (bits & 1023) << 13)
                           : std::ldexp(static_cast<float>((bits & 1023) | (exponent != 0 ? 1024 : 0)),
                                        std::max(exponent, 1) - 25);
    return (bits & 0x8000) != 0 ? -size : size;
}
}  // namespace detail
inline uint packUnorm4x8(const vec4& value) { return detail::pack(value, false); }
inline uint packSnorm4x8(const vec4& value) { return detail::pack(value, true); }
inline uint packUnorm2x16(const vec2& value) { return detail::pack(value, false); }
inline uint packSnorm2x16(const vec2& value) { return detail::pack(value, true); }
inline uint packHalf2x16(const vec2& value) {
    return detail::to_half(value[0]) | detail::to_half(value[1]) << 16;
}
inline vec4 unpackUnorm4x8(uint word) { return detail::unpack<4>(word); }
inline vec4 unpackSnorm4x8(uint word) { return detail::unpack<4>(static_cast<int>(word)); }
inline vec2 unpackUnorm2x16(uint word) { return detail::unpack<2>(word); }
inline vec2 unpackSnorm2x16(uint word) { return detail::unpack<2>(static_cast<int>(word)); }
inline vec2 unpackHalf2x16(uint word) {
    return {detail::from_half(word & 0xFFFF), detail::from_half(word >> 16)};
}

// Geometry.
template <detail::Operand A, detail::Operand B>
constexpr float dot(const A& a, const B& b) {
    float sum = detail::lane(a, 0) * detail::lane(b, 0);
    for (int i = 1; i < detail::kLanesOf<A>; ++i) sum += detail::lane(a, i) * detail::lane(b, i);
    return sum;
}
template <detail::Operand A>
float length(const A& a) {
    return std::sqrt(dot(a, a));
}
template <detail::Operand A, detail::Operand B>
float distance(const A& a, const B& b) {
    return length(a - b);
}
template <detail::Operand A>
auto normalize(const A& a) {
    return a / length(a);
}
template <detail::Operand A, detail::Operand B>
auto reflect(const A& incident, const B& normal) {
    return incident - 2 * dot(normal, incident) * normal;
}
inline vec3 cross(const vec3& a, const vec3& b) {
    return {a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]};
}

// Atomics. Only one invocation runs at a time.
// clang-format off
#define WHITTLE_ATOMIC(name, result) \
    template <class T> T name(T& memory, std::type_identity_t<T> value) { return std::exchange(memory, static_cast<T>(result)); }
WHITTLE_ATOMIC(atomicAdd, detail::wrapping(memory) + detail::wrapping(value))
WHITTLE_ATOMIC(atomicMin, std::min(memory, value))
WHITTLE_ATOMIC(atomicMax, std::max(memory, value))
WHITTLE_ATOMIC(atomicAnd, memory & value)
WHITTLE_ATOMIC(atomicOr, memory | value)
WHITTLE_ATOMIC(atomicXor, memory ^ value)
WHITTLE_ATOMIC(atomicExchange, value)
#undef WHITTLE_ATOMIC
// clang-format on
template <class T>
T atomicCompSwap(T& memory, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
    return memory == expected ? std::exchange(memory, value) : memory;
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace cpp
}  // namespace whittle::glsl
