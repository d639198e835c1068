#include "analysis/run_counts.hpp"

#include "analysis/loops.hpp"
#include "ir/ops.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

namespace {

constexpr double kUnknownRounds = 16;
constexpr double kSpecializedRounds = 4;
constexpr Index kMostRoundsCounted = 128;
/// Of the subgroups that come to a branch which may differ by lane, this share goes more than one way.
constexpr double kDiverging = 0.5;
constexpr double kMostRuns = 0x1p30;

struct Construct {
    Index opener = 0;
    double entered = 0;
    double each_arm = 0;
    double joined = 0;  // by the edges so far, to the end or to a loop's continue region
};

double rounds_of(const View& view, const FixedValues& fixed, Index loop) {
    if (view.function().edges(view.function()[loop].link) == 0) return 1;
    const std::optional<Index> rounds = LoopRunner(view, loop).count_rounds(kMostRoundsCounted);
    // A test at the top ends the last round before it has done anything.
    if (rounds)
        return std::max<Index>(*rounds - (view.can_exit(view.function().end_of(loop) - 1) ? 0 : 1), 1);
    return fixed.is_unrolled(loop) ? kSpecializedRounds : kUnknownRounds;
}

/// The share of the subgroups that run each arm of an If or Switch.
double share_of_arm(const Function& function, Index opener, bool may_diverge) {
    double arms = function[opener].op == Op::If ? 1 : 0;
    for (Index marker = function[opener].link; function[marker].op != Op::End; marker = function[marker].link)
        ++arms;
    return may_diverge ? kDiverging + (1 - kDiverging) / arms : 1 / arms;
}

}  // namespace

std::vector<double> guess_runs(const View& view, const Uniformities& uniformities, const FixedValues& fixed) {
    const Function& function = view.function();
    std::vector<double> runs(function.size());
    std::vector<Construct> open;
    Index loops = 0;
    double now = 1;
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        runs[index] = now;
        if (inst.op == Op::Loop) {
            open.push_back({index, now, std::min(now * rounds_of(view, fixed, index), kMostRuns)});
            now = open.back().each_arm;
            ++loops;
        } else if (opens_construct(inst.op)) {
            const bool may_diverge = uniformities.of(function.args(index)[0], index) == Uniformity::Lane;
            open.push_back({index, now, now * share_of_arm(function, index, may_diverge)});
            now = open.back().each_arm;
        } else if (inst.op == Op::Else || inst.op == Op::Case || inst.op == Op::Continue) {
            now = open.back().each_arm;
        } else if (inst.op == Op::End) {
            const Construct ended = open.back();
            open.pop_back();
            const bool is_loop = function[ended.opener].op == Op::Loop;
            loops -= is_loop ? 1 : 0;
            now = is_loop ? ended.entered : std::min(ended.joined, ended.entered);
        } else if (inst.op == Op::Jump || (traits(inst.op).is_terminator && loops != 0)) {
            const Index target =
                inst.op == Op::Jump && function[inst.link].op == Op::End ? function[inst.link].link : 0;
            const bool leaves_loop = inst.op != Op::Jump || function[target].op == Op::Loop;
            // A loop's count allows for its exits, so they take nothing from the rest of the round.
            const auto joined =
                leaves_loop ? open.rbegin()
                            : std::ranges::find(open.rbegin(), open.rend(), target, &Construct::opener);
            if (joined != open.rend()) joined->joined += now;
        }
    }
    return runs;
}

}  // namespace whittle::analysis
