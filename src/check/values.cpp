#include "check/values.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace whittle::check {

static_assert(std::endian::native == std::endian::little);

std::uint64_t load_bits(const Bytes& bytes, const Scalar& scalar) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[scalar.offset], scalar.size);
    return bits;
}

void store_bits(Bytes& bytes, const Scalar& scalar, std::uint64_t bits) {
    std::memcpy(&bytes[scalar.offset], &bits, scalar.size);
}

double float_value(std::uint64_t bits, std::uint32_t size) {
    if (size == 8) return std::bit_cast<double>(bits);
    if (size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    const auto exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    using Limits = std::numeric_limits<double>;
    const double magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                             : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                             : fraction == 0 ? Limits::infinity()
                                             : Limits::quiet_NaN();
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::uint64_t float_bits(double value, std::uint32_t size) {
    if (size == 8) return std::bit_cast<std::uint64_t>(value);
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (size == 4) return bits;
    const std::uint32_t sign = bits >> 16 & 0x8000;
    if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
    return value == 0 ? sign : sign | (((bits & 0x7FFFFFFF) >> 13) - ((127 - 15) << 10));
}

std::int64_t signed_value(std::uint64_t bits, std::uint32_t size) {
    const std::uint32_t unused = 64 - 8 * size;
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string show(const Scalar& scalar, std::uint64_t bits) {
    using enum vulkan::Channel;
    std::string value = std::to_string(bits);
    if (scalar.kind == Sint || scalar.kind == Snorm) value = std::to_string(signed_value(bits, scalar.size));
    if (scalar.kind == Float)
        value = fmt::format("{:.{}g}", float_value(bits, scalar.size), scalar.size == 8 ? 17 : 9);
    return fmt::format("{} (0x{:0{}X})", value, bits, 2 * scalar.size);
}

}  // namespace whittle::check
