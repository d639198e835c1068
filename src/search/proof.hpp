// Proves that one expression may stand for another, at 32 bits.
#pragma once

#include "search/expression.hpp"

namespace whittle::search {

struct Verdict {
    bool is_proved = false;
    std::optional<Inputs> counterexample{};
    std::uint64_t work = 0;  ///< that it took
};

/// On all the inputs that `before` allows, `after` must have each bit that `before` defines.
Verdict prove_equal(const Expression& before, const Expression& after);

}  // namespace whittle::search
