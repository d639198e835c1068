// A comparison of a word with a constant, whichever way it is spelled, as an interval that may wrap around.
#pragma once

#include "analysis/bounds.hpp"
#include "ir/view.hpp"

namespace whittle::analysis {

/// The words `x` with `x - first < size`.
struct Interval {
    static constexpr std::uint64_t kAll = std::uint64_t{1} << 32;

    Word first = 0;
    std::uint64_t size = 0;

    Interval complement() const { return {static_cast<Word>(first + size), kAll - size}; }
};

/// None if what they have in common is in two pieces.
std::optional<Interval> intersection(const Interval& a, const Interval& b);

/// The word that a condition tests, and where that lies if the condition holds.
std::optional<std::pair<ir::Ref, Interval>> interval_of(const ir::View& view, ir::Ref condition);

}  // namespace whittle::analysis
