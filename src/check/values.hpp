// Scalars in a resource's bytes.
#pragma once

#include "check/plan.hpp"

namespace whittle::check {

std::uint64_t load_bits(const Bytes& bytes, const Scalar& scalar);
void store_bits(Bytes& bytes, const Scalar& scalar, std::uint64_t bits);

/// Floats of 2, 4 or 8 bytes. `float_bits` truncates to half precision, and takes no value that would be
/// denormal.
double float_value(std::uint64_t bits, std::uint32_t size);
std::uint64_t float_bits(double value, std::uint32_t size);

std::int64_t signed_value(std::uint64_t bits, std::uint32_t size);

/// "-3 (0xFFFFFFFD)"
std::string show(const Scalar& scalar, std::uint64_t bits);

}  // namespace whittle::check
