#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// Runs the part of a loop that is constant, round by round, with the same folding as the builder's.
class LoopRunner {
public:
    LoopRunner(const ir::View& view, ir::Index loop);

    /// Whether `index` is an If whose first arm leaves the loop and whose second is empty.
    bool is_exit_test(ir::Index index) const;
    /// Whether such an If, or the Repeat, leaves the loop in the current round, if that is constant.
    std::optional<bool> leaves(ir::Index test);
    /// How many rounds begin at most, if that is constant and no more than `limit`.
    std::optional<ir::Index> count_rounds(ir::Index limit);

private:
    struct Counter {
        ir::Index phi;
        ir::Ref value;
    };

    ir::Ref evaluate(ir::Ref value, ir::Index depth);
    std::optional<ir::Index> count_rounds(ir::Index test, ir::Index limit);

    const ir::View& view_;
    const ir::Function& function_;
    ir::Index loop_;
    ir::Index end_;
    ir::Range phis_;
    std::vector<Counter> counters_;  // the phis that a test has needed
    bool is_first_round_ = true;
};

}  // namespace whittle::analysis
