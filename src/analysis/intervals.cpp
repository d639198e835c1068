#include "analysis/intervals.hpp"

#include "analysis/patterns.hpp"

namespace whittle::analysis {

using namespace ir;

std::optional<Interval> intersection(const Interval& a, const Interval& b) {
    if (a.size == Interval::kAll || b.size == Interval::kAll) return a.size < b.size ? a : b;
    // Counted from the start of `a`, `b` has a piece from `start` on, and one that has wrapped.
    const std::uint64_t start = b.first - a.first;
    const std::uint64_t end = start + b.size;
    const Interval late{b.first, std::min(end, a.size) - std::min(start, a.size)};
    const Interval early{a.first, std::min(end - std::min(end, Interval::kAll), a.size)};
    if (late.size != 0 && early.size != 0) return std::nullopt;
    return late.size != 0 ? late : early;
}

std::optional<std::pair<Ref, Interval>> interval_of(const View& view, Ref condition) {
    const Op op = plain_op(view, condition);
    const bool is_equality = op == Op::IEqual || op == Op::INotEqual;
    const std::optional<Word> limit =
        is_equality || mirrored(op) != Op::Nop ? word_constant(view, view.arg(condition, 1)) : std::nullopt;
    if (!limit) return std::nullopt;
    Interval interval{*limit, 1};
    bool is_outside = op == Op::INotEqual;
    if (const std::optional<Ordering> ordering = ordering_of(view, condition, true)) {
        is_outside = ordering->low == view.arg(condition, 1);
        const Word least = ordering->is_signed ? 0x80000000 : 0;
        interval = {least, std::uint64_t{*limit - least} + (ordering->is_strict == is_outside ? 1 : 0)};
    }
    const auto [word, offset] = split_constant(view, view.arg(condition, 0));
    if (!word) return std::nullopt;
    interval.first -= offset;
    return std::pair(word, is_outside ? interval.complement() : interval);
}

}  // namespace whittle::analysis
