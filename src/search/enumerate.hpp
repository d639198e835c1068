// Looks for a cheaper form of an expression, by trying all the small ones on samples and proving what agrees.
#pragma once

#include "search/expression.hpp"

namespace whittle::search {

/// Work is counted and not timed, so that a search has the same result on every machine.
inline constexpr std::uint64_t kWorkInSecond = 1'000'000;

/// At depth 1 it tries the forms of two operations, and some of three. Depth 2 takes some hundred times as
/// long, for one operation more.
inline constexpr unsigned kDeepest = 2;

/// The form is proved equal. It adds what it took to `work`.
std::optional<Expression> find_cheaper(const Expression& expression, Machine machine, unsigned depth,
                                       std::uint64_t& work);

}  // namespace whittle::search
