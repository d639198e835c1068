#include "check/values.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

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

std::string show(const Scalar& scalar, std::uint64_t bits) {
    using enum workload::Channel;
    std::string value = std::to_string(bits);
    if (scalar.kind == Sint || scalar.kind == Snorm) value = std::to_string(signed_value(bits, scalar.size));
    if (scalar.kind == Float)
        value = fmt::format("{:.{}g}", float_value(bits, scalar.size), scalar.size == 8 ? 17 : 9);
    return fmt::format("{} (0x{:0{}X})", value, bits, 2 * scalar.size);
}

}  // namespace whittle::check
