// A part of <whittle/glsl.hpp>: vectors, swizzles and operators.
#pragma once

#include <whittle/version.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

namespace whittle::glsl {
inline namespace cpp {

using uint = std::uint32_t;

template <class T, int N>
struct Vector;

namespace detail {

template <class V>
concept HasLanes = requires {
    V::kLanes;
};
template <class V>
concept Operand = HasLanes<V> || std::is_arithmetic_v<V>;

template <class V>
constexpr int kLanesOf = 1;
template <HasLanes V>
constexpr int kLanesOf<V> = V::kLanes;

/// A scalar stands in every lane. GLSL's 0.5 is a float.
template <class V>
constexpr auto lane(const V& value, int index) {
    if constexpr (HasLanes<V>) {
        return value[index];
    } else if constexpr (std::is_floating_point_v<V>) {
        return static_cast<float>(value);
    } else {
        return value;
    }
}

template <class... V>
using Common = std::common_type_t<decltype(lane(std::declval<V>(), 0))...>;

template <class Function, class... V>
constexpr auto each_as_is(Function function, const V&... values) {
    constexpr int kLanes = std::max({kLanesOf<V>...});
    static_assert(((kLanesOf<V> == 1 || kLanesOf<V> == kLanes) && ...), "the vectors differ in size");
    if constexpr (kLanes == 1) {
        return function(lane(values, 0)...);
    } else {
        Vector<decltype(function(lane(values, 0)...)), kLanes> result;
        for (int i = 0; i < kLanes; ++i) result[i] = function(lane(values, i)...);
        return result;
    }
}

/// Converts the operands to one type first.
template <class Function, class... V>
constexpr auto each(Function function, const V&... values) {
    return each_as_is([&](auto... lanes) { return function(static_cast<Common<V...>>(lanes)...); },
                      values...);
}

/// Some lanes of the vector with which it shares a union.
template <class T, int N, int... Lanes>
struct Swizzle {
    static constexpr int kLanes = sizeof...(Lanes);
    std::array<T, N> all;

    constexpr T operator[](int index) const {
        return all[std::array{std::size_t{Lanes}...}.at(static_cast<std::size_t>(index))];
    }
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): it takes any vector of its size
    constexpr Swizzle& operator=(const Vector<T, kLanes> value) {
        int from = 0;
        ((all[Lanes] = value[from++]), ...);
        return *this;
    }
    /// Not the default, which would copy every lane.
    constexpr Swizzle& operator=(const Swizzle& other) { return *this = Vector<T, kLanes>(other); }  // NOLINT
};

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
// Every swizzle of two to four lanes, by xyzw and by rgba. A macro cannot expand within itself, so each depth has
// its own. A swizzle that names a lane beyond the vector has no operations.
struct NoSwizzle {};
template <class T, int N, int... Lanes>
using SwizzleIf = std::conditional_t<((Lanes < N) && ...), Swizzle<T, N, Lanes...>, NoSwizzle>;
#define WHITTLE_SWIZZLE(p, c, ...) SwizzleIf<T, N, __VA_ARGS__> p, c;
#define WHITTLE_FOURTH(p, c, ...) WHITTLE_SWIZZLE(p, c, __VA_ARGS__) \
    WHITTLE_SWIZZLE(p##x, c##r, __VA_ARGS__, 0) WHITTLE_SWIZZLE(p##y, c##g, __VA_ARGS__, 1) \
    WHITTLE_SWIZZLE(p##z, c##b, __VA_ARGS__, 2) WHITTLE_SWIZZLE(p##w, c##a, __VA_ARGS__, 3)
#define WHITTLE_THIRD(p, c, ...) WHITTLE_SWIZZLE(p, c, __VA_ARGS__) \
    WHITTLE_FOURTH(p##x, c##r, __VA_ARGS__, 0) WHITTLE_FOURTH(p##y, c##g, __VA_ARGS__, 1) \
    WHITTLE_FOURTH(p##z, c##b, __VA_ARGS__, 2) WHITTLE_FOURTH(p##w, c##a, __VA_ARGS__, 3)
#define WHITTLE_SECOND(p, c, i) \
    WHITTLE_THIRD(p##x, c##r, i, 0) WHITTLE_THIRD(p##y, c##g, i, 1) \
    WHITTLE_THIRD(p##z, c##b, i, 2) WHITTLE_THIRD(p##w, c##a, i, 3)
#define WHITTLE_LANES(positions, colours) \
    union { \
        std::array<T, N> lanes{}; \
        WHITTLE_UNNAMED struct { T positions; }; \
        WHITTLE_UNNAMED struct { T colours; }; \
        WHITTLE_SECOND(x, r, 0) WHITTLE_SECOND(y, g, 1) WHITTLE_SECOND(z, b, 2) WHITTLE_SECOND(w, a, 3) \
    }
#define WHITTLE_LIST(...) __VA_ARGS__
#ifdef __GNUC__
#define WHITTLE_UNNAMED __extension__
#else
#define WHITTLE_UNNAMED
#endif

template <class T, int Size> struct Lanes;
template <class T> struct Lanes<T, 2> { static constexpr int N = 2; WHITTLE_LANES(WHITTLE_LIST(x, y), WHITTLE_LIST(r, g)); };
template <class T> struct Lanes<T, 3> { static constexpr int N = 3; WHITTLE_LANES(WHITTLE_LIST(x, y, z), WHITTLE_LIST(r, g, b)); };
template <class T> struct Lanes<T, 4> { static constexpr int N = 4; WHITTLE_LANES(WHITTLE_LIST(x, y, z, w), WHITTLE_LIST(r, g, b, a)); };
#undef WHITTLE_SWIZZLE
#undef WHITTLE_FOURTH
#undef WHITTLE_THIRD
#undef WHITTLE_SECOND
#undef WHITTLE_LANES
#undef WHITTLE_LIST
#undef WHITTLE_UNNAMED
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

}  // namespace detail

template <class T, int N>
struct Vector : detail::Lanes<T, N> {
    static constexpr int kLanes = N;

    constexpr Vector() = default;
    constexpr Vector(const Vector&) = default;
    /// As in GLSL: one scalar for all lanes, or parts that give at least N. Only a swizzle, or a vector of
    /// integers, converts without being asked.
    template <detail::Operand... Parts>
    requires(sizeof...(Parts) > 0) constexpr explicit(sizeof...(Parts) == 1 &&
                                                      ((detail::kLanesOf<Parts> != N ||
                                                        !std::is_same_v<detail::Common<Parts, T>, T>)&&...))
        Vector(const Parts&... parts) {
        constexpr int kGiven = (detail::kLanesOf<Parts> + ...);
        static_assert(kGiven == 1 || kGiven >= N, "too few components");
        int filled = 0;
        const auto take = [&](const auto& part, int count) {
            for (int i = 0; i < count && filled < N; ++i)
                (*this)[filled++] = static_cast<T>(detail::lane(part, i));
        };
        (take(parts, kGiven == 1 ? N : detail::kLanesOf<Parts>), ...);
    }
    constexpr Vector& operator=(
        const Vector& other) {  // NOLINT(modernize-use-equals-default): the union has none
        this->lanes = other.lanes;
        return *this;
    }

    /// These throw std::out_of_range.
    constexpr T& operator[](std::int64_t index) { return this->lanes.at(static_cast<std::size_t>(index)); }
    constexpr T operator[](std::int64_t index) const {
        return this->lanes.at(static_cast<std::size_t>(index));
    }
    static constexpr int length() { return N; }
};

using vec2 = Vector<float, 2>;
using vec3 = Vector<float, 3>;
using vec4 = Vector<float, 4>;
using ivec2 = Vector<int, 2>;
using ivec3 = Vector<int, 3>;
using ivec4 = Vector<int, 4>;
using uvec2 = Vector<uint, 2>;
using uvec3 = Vector<uint, 3>;
using uvec4 = Vector<uint, 4>;
using bvec2 = Vector<bool, 2>;
using bvec3 = Vector<bool, 3>;
using bvec4 = Vector<bool, 4>;

// They are found through the base class of a vector, and through a swizzle.
namespace detail {

/// Signed sums and products wrap, as in GLSL.
template <class T>
constexpr auto wrapping(T value) {
    if constexpr (std::is_same_v<T, int>) {
        return static_cast<uint>(value);
    } else {
        return value;
    }
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WHITTLE_OPERATOR(op, map, result) \
    template <Operand A, Operand B> requires(HasLanes<A> || HasLanes<B>) \
    constexpr auto operator op(const A& a, const B& b) { return map([](auto x, auto y) { return static_cast<decltype(x)>(result); }, a, b); } \
    template <HasLanes A, Operand B> \
    constexpr A& operator op##=(A& a, const B& b) { return a = a op b; }
WHITTLE_OPERATOR(+, each, wrapping(x) + wrapping(y))
WHITTLE_OPERATOR(-, each, wrapping(x) - wrapping(y))
WHITTLE_OPERATOR(*, each, wrapping(x) * wrapping(y))
WHITTLE_OPERATOR(/, each, x / y)
WHITTLE_OPERATOR(%, each, x % y)
WHITTLE_OPERATOR(&, each, x & y)
WHITTLE_OPERATOR(|, each, x | y)
WHITTLE_OPERATOR(^, each, x ^ y)
WHITTLE_OPERATOR(<<, each_as_is, x << y)
WHITTLE_OPERATOR(>>, each_as_is, x >> y)
#undef WHITTLE_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

template <HasLanes A>
constexpr auto operator-(const A& a) {
    return each([](auto x) { return static_cast<decltype(x)>(-wrapping(x)); }, a);
}
template <HasLanes A>
constexpr auto operator~(const A& a) {
    return each([](auto x) { return ~x; }, a);
}
template <HasLanes A, HasLanes B>
constexpr bool operator==(const A& a, const B& b) {
    return std::ranges::count(each([](auto x, auto y) { return x == y; }, a, b).lanes, false) == 0;
}

}  // namespace detail
}  // namespace cpp
}  // namespace whittle::glsl
