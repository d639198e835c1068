// Scalars as bits, and their conversions.
#pragma once

#include <fp16/fp16.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace whittle {

constexpr std::uint64_t lane_mask(unsigned width) { return width >= 64 ? ~0ULL : (1ULL << width) - 1; }

constexpr std::int64_t sign_extend(std::uint64_t bits, unsigned width) {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

/// The value of an IEEE 754 number of 16, 32 or 64 bits.
template <class Real = double>
Real decode_float(std::uint64_t bits, unsigned width) {
    if (width == 16) return fp16_ieee_to_fp32_value(static_cast<std::uint16_t>(bits));
    return width == 64 ? static_cast<Real>(std::bit_cast<double>(bits))
                       : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// The nearest IEEE 754 number of that width, ties to even.
template <class Number>
std::uint64_t encode_float(Number value, unsigned width) {
    if (width == 64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    const auto single = static_cast<float>(value);
    auto bits = std::bit_cast<std::uint32_t>(single);
    if (width == 32) return bits;
    // Of the two floats around a double, the odd one rounds on to the same half as the double does.
    if (double{single} != value) bits = (bits - (std::fabs(single) > std::fabs(value) ? 1 : 0)) | 1;
    return std::isnan(single) ? 0x7E00 : fp16_ieee_from_fp32_value(std::bit_cast<float>(bits));
}

inline double round_to_width(double value, unsigned width) {
    return decode_float(encode_float(value, width), width);
}

}  // namespace whittle
