// Turns a switch whose cases do not fall through into nested branches. Mesa makes a separate branch of each
// case, so that every value which the switch changes stays live through all of them. NVIDIA's driver runs a
// switch faster than the branches, unless it is uniform and a small part of the work.
//
//   switch (m) { case 1: a; break;  default: b; }   =>   if (m == 1) a; else b;
#include "analysis/uniformity.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMostLabels = 32;
/// Of the output, which leaves the later passes room to nest.
constexpr Index kDeepest = 128;
/// The instructions of a round beside which a switch's own cost is small.
constexpr Index kHeavyRound = 100;

/// The number of levels that a switch becomes, or 0 if it stays.
Index count_levels(const View& view, Index opener) {
    const Function& function = view.function();
    if (function[opener].op != Op::Switch || function.is_block(opener) ||
        !function.args(opener)[0].is_local())
        return 0;
    Index labels = 0;
    for (Index one = opener + 1; function[one].op == Op::Case; one = function[one].link) {
        labels += function[one].count - 1U;
        for (const Index index : function.region(one)) {
            if (function[index].op == Op::Jump && function[index].link == function[one].link &&
                function[function[one].link].op == Op::Case)
                return 0;
        }
    }
    return labels <= kMostLabels ? labels + 1 : 0;
}

/// Whether a switch is much of the work in each round of `loop`.
bool fills_round(const Function& function, Index loop, Index opener, Index levels) {
    const Index own = function.end_of(opener) - opener;
    return loop != 0 && function.end_of(loop) - loop - own + own / levels < kHeavyRound;
}

class Nester : public Rewriter {
public:
    Nester(Builder& out, const Function& source, const std::vector<bool>& chosen)
        : Rewriter(out, source), chosen_(chosen) {}

private:
    void visit(Index index) override {
        if (!chosen_[index]) return copy(index);
        const Index end = source_.end_of(index);
        const Ref selector = map(source_.args(index)[0]);
        if (!selector.is_local()) return copy(index);
        route(end, out_.begin_block());
        Index fallback = 0;
        for (Index one = index + 1; one != end; one = source_[one].link) {
            if (source_.args(one)[0] == Ref::literal(1)) {
                fallback = one;
                continue;
            }
            Ref is_it = module_.boolean(false);
            for (const Ref label : source_.args(one).subspan(1)) {
                const Ref equals = out_.emit(Op::IEqual, module_.bool_type(), {selector, label});
                is_it = out_.emit(Op::LogicalOr, module_.bool_type(), {is_it, equals});
            }
            out_.begin_if(is_it, false, source_.args(index)[1]);
            copy_case(one);
            out_.begin_else();
            out_.end();
        }
        copy_case(fallback);
        out_.end();
        take_phis(end);
    }

    void copy_case(Index one) {
        pass_phis(one, 0);
        take_phis(one);
        copy_range(source_.region(one));
    }

    const std::vector<bool>& chosen_;
};

}  // namespace

bool nest_switches(Context& context, Function& function) {
    if (!function.has(Op::Switch)) return false;
    const View view(context.module, function);
    std::vector<bool> chosen;
    std::optional<analysis::Uniformities> uniformities;
    struct Open {
        Index depth = 0;
        Index loop = 0;
    };
    std::vector<Open> open(1);
    for (const Index index : function.all()) {
        if (function[index].op == Op::End) open.pop_back();
        if (!opens_construct(function[index].op)) continue;
        const Open outer = open.back();
        Index levels = outer.depth < kDeepest ? count_levels(view, index) : 0;
        if (levels != 0 && context.runner.tune_for() != TuneFor::Amd &&
            !context.runner.forces(Pass::nest_switches)) {
            if (!uniformities) uniformities.emplace(view, context.decorations());
            if (uniformities->at(index) == analysis::Uniformity::Lane ||
                fills_round(function, outer.loop, index, levels))
                levels = 0;
        }
        const bool repeats = function[index].op == Op::Loop && function.edges(function[index].link) != 0;
        open.push_back({outer.depth + 1 + levels, repeats ? index : outer.loop});
        if (open.back().depth > 2 * kDeepest) return false;
        if (levels == 0) continue;
        chosen.resize(function.size());
        chosen[index] = true;
    }
    return !chosen.empty() && rewrite<Nester>(context, function, chosen);
}

}  // namespace whittle::passes
