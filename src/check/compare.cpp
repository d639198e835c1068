#include "check/compare.hpp"

#include "check/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace whittle::check {
namespace {

using workload::Channel;

/// Those near which either shader changed a byte. Most of a large buffer is never written.
std::vector<Scalar> touched_scalars(const Contents& contents, const Bytes& before, const Bytes& a,
                                    const Bytes& b) {
    constexpr std::size_t kStretch = 64;
    std::vector<Scalar> touched;
    for (std::size_t first = 0; first < contents.scalars.size(); first += kStretch) {
        const auto part =
            std::span(contents.scalars).subspan(first, std::min(kStretch, contents.scalars.size() - first));
        const std::size_t at = part.front().offset;
        const std::size_t size = part.back().offset + part.back().size - at;
        if (std::memcmp(&a[at], &before[at], size) != 0 || std::memcmp(&b[at], &before[at], size) != 0)
            touched.insert(touched.end(), part.begin(), part.end());
    }
    return touched;
}

double float_floor(std::span<const Scalar> scalars, const Bytes& before, const Bytes& a) {
    double largest = 0;
    for (const Scalar& scalar : scalars) {
        const std::uint64_t bits = load_bits(a, scalar);
        if (scalar.kind != Channel::Float || bits == load_bits(before, scalar)) continue;
        const double size = std::abs(float_value(bits, scalar.size));
        if (std::isfinite(size)) largest = std::max(largest, size);
        if (largest >= 1) return 1;
    }
    return largest;
}

void compare_resource(const Plan& plan, std::uint32_t resource, const Bytes& before, const Bytes& a, Bytes b,
                      double tolerance, Comparison& result) {
    const Contents& contents = plan.contents[resource];
    const auto differ = [&](const Scalar& scalar) {
        result.first = Difference{contents.slot,
                                  contents.name,
                                  std::int64_t{scalar.offset} - contents.begin,
                                  describe_place(plan, resource, scalar.offset),
                                  show(scalar, load_bits(a, scalar)),
                                  show(scalar, load_bits(b, scalar))};
        result.first->resource_index = resource;
        result.first->a_bits = load_bits(a, scalar);
        result.first->size = scalar.size;
    };
    const std::vector<Scalar> touched = touched_scalars(contents, before, a, b);
    const double floor = float_floor(touched, before, a);
    for (const Scalar& scalar : touched) {
        const std::uint64_t x = load_bits(a, scalar);
        const std::uint64_t y = load_bits(b, scalar);
        const bool changed = x != load_bits(before, scalar);
        if (tolerance > 0 && scalar.kind == Channel::Float && !std::isfinite(float_value(x, scalar.size))) {
            result.skipped_floats |= changed;
        } else {
            result.wrote |= changed;
            if (x != y && !close(scalar, x, y, tolerance, floor)) return differ(scalar);
        }
        store_bits(b, scalar, x);  // so that only padding and guards are left to differ
    }
    const auto mismatch = a == b ? a.end() : std::ranges::mismatch(a, b).in1;
    if (mismatch != a.end())
        return differ(
            {static_cast<std::uint32_t>(mismatch - a.begin()) & ~3U, 4, Channel::Uint, LoopRole::None});
    if (!std::equal(a.begin(), a.begin() + contents.begin, before.begin()) ||
        !std::equal(a.begin() + contents.end, a.end(), before.begin() + contents.end)) {
        result.overflows = contents.slot;
    }
}

}  // namespace

bool close(const Scalar& scalar, std::uint64_t a, std::uint64_t b, double tolerance, double floor) {
    if (scalar.kind == Channel::Unorm) return tolerance > 0 && std::max(a, b) - std::min(a, b) <= 1;
    if (scalar.kind == Channel::Snorm)
        return tolerance > 0 && std::abs(signed_value(a, scalar.size) - signed_value(b, scalar.size)) <= 1;
    if (scalar.kind != Channel::Float) return false;
    const double x = float_value(a, scalar.size);
    const double y = float_value(b, scalar.size);
    if (tolerance == 0) return std::isnan(x) && std::isnan(y);
    if (scalar.size == 2) tolerance = std::max(tolerance, kLeastHalfTolerance);
    return std::isfinite(y) && std::abs(x - y) <= tolerance * std::max({std::abs(x), std::abs(y), floor});
}

std::vector<Scalar> unlike_scalars(const Contents& contents, const Bytes& before, const Bytes& a,
                                   const Bytes& b, double tolerance) {
    std::vector<Scalar> scalars = touched_scalars(contents, before, a, b);
    const double floor = float_floor(scalars, before, a);
    std::erase_if(scalars, [&](const Scalar& scalar) {
        const std::uint64_t x = load_bits(a, scalar);
        const std::uint64_t y = load_bits(b, scalar);
        return x == y || close(scalar, x, y, tolerance, floor);
    });
    return scalars;
}

void apply_undefined(const Bytes& before, Bytes& a, const Bytes& undefined_in_a, Bytes& b,
                     const Bytes& undefined_in_b) {
    for (std::size_t at = 0; at < undefined_in_a.size(); ++at) {
        if (undefined_in_a[at] != 0) {
            a[at] = b[at] = before[at];
        } else if (!undefined_in_b.empty() && undefined_in_b[at] != 0) {
            b[at] = static_cast<std::uint8_t>(a[at] ^ 0x40);
        }
    }
}

Comparison compare(const Plan& plan, const std::vector<Bytes>& before, const std::vector<Bytes>& a,
                   const std::vector<Bytes>& b, double tolerance) {
    Comparison result;
    for (std::uint32_t i = 0; i < plan.contents.size() && !result.first; ++i) {
        if (a[i] != before[i] || b[i] != before[i])
            compare_resource(plan, i, before[i], a[i], b[i], tolerance, result);
    }
    return result;
}

}  // namespace whittle::check
