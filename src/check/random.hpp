// Seeded random numbers that are the same on every platform, which those of <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <iterator>

namespace whittle::check {

/// SplitMix64.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t bits64() {
        std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
        z = (z ^ z >> 27) * 0x94D049BB133111EB;
        return z ^ z >> 31;
    }
    std::uint32_t bits() { return static_cast<std::uint32_t>(bits64() >> 32); }

    /// From 0 to `count` - 1.
    std::uint32_t below(std::size_t count) {
        return static_cast<std::uint32_t>(std::uint64_t{bits()} * count >> 32);
    }
    /// From `low` to `high`, both included.
    std::uint32_t between(std::uint32_t low, std::uint32_t high) { return low + below(high - low + 1); }
    bool percent(std::uint32_t chance) { return below(100) < chance; }

    template <typename Range>
    auto pick(const Range& range) {
        return range[below(std::size(range))];
    }

    /// A `width`-bit integer where arithmetic tends to go wrong: a power of two, one beside it, or their
    /// negation.
    std::uint64_t edge(std::uint32_t width) {
        const std::uint32_t shifts[] = {0, width - 1, below(width / 8) * 8, below(width)};
        const std::uint64_t power = std::uint64_t{1} << pick(shifts);
        const std::uint64_t value = power + below(3) - 1;
        return percent(25) ? 0 - value : value;
    }

private:
    std::uint64_t state_;
};

}  // namespace whittle::check
