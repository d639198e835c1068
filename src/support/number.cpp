#include "support/number.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace whittle {

double decode_float(std::uint64_t bits, unsigned width) {
    if (width == 64) return std::bit_cast<double>(bits);
    if (width == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                                  : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::uint64_t encode_float(double value, unsigned width) {
    if (width == 64) return std::bit_cast<std::uint64_t>(value);
    if (width == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (std::isnan(value)) return 0x7E00;
    const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::fabs(value);
    if (magnitude >= 65520) return sign | 0x7C00;
    // Count in units of the last place. A carry out of the fraction lands in the exponent, where it belongs.
    const int exponent = magnitude == 0 ? -14 : std::max(std::ilogb(magnitude), -14);
    const auto units = static_cast<std::uint64_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return sign | ((static_cast<std::uint64_t>(exponent + 14) << 10) + units);
}

}  // namespace whittle
