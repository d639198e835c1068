// Scalars as bits, and their conversions.
#pragma once

#include <cstdint>

namespace whittle {

constexpr std::uint64_t lane_mask(unsigned width) { return width >= 64 ? ~0ULL : (1ULL << width) - 1; }

constexpr std::int64_t sign_extend(std::uint64_t bits, unsigned width) {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

/// The value of an IEEE 754 number of 16, 32 or 64 bits.
double decode_float(std::uint64_t bits, unsigned width);

/// The nearest IEEE 754 number of that width, ties to even.
std::uint64_t encode_float(double value, unsigned width);

inline double round_to_width(double value, unsigned width) {
    return decode_float(encode_float(value, width), width);
}

}  // namespace whittle
