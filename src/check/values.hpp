// Scalars in a resource's bytes.
#pragma once

#include "check/plan.hpp"
#include "support/number.hpp"

namespace whittle::check {

/// Four steps of a half-precision float.
inline constexpr double kLeastHalfTolerance = 0x1p-8;

std::uint64_t load_bits(const Bytes& bytes, const Scalar& scalar);
void store_bits(Bytes& bytes, const Scalar& scalar, std::uint64_t bits);

// These take sizes in bytes.
inline double float_value(std::uint64_t bits, std::uint32_t size) { return decode_float(bits, 8 * size); }
inline std::uint64_t float_bits(double value, std::uint32_t size) { return encode_float(value, 8 * size); }
inline std::int64_t signed_value(std::uint64_t bits, std::uint32_t size) {
    return sign_extend(bits, 8 * size);
}

/// "-3 (0xFFFFFFFD)"
std::string show(const Scalar& scalar, std::uint64_t bits);

}  // namespace whittle::check
