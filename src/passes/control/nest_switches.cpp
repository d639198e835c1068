// Turns a switch whose cases do not fall through into nested branches. Mesa makes a separate branch of each
// case, so that every value which the switch changes stays live through all of them.
//
//   switch (m) { case 1: a; break;  case 2: b; break;  default: c; }   =>   if (m == 1) a; else if (m == 2)
//   b; else c;
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMostLabels = 32;
/// Of the output, which leaves the later passes room to nest.
constexpr Index kDeepest = 128;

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
    if (!analysis::contains(function, Op::Switch)) return false;
    const View view(context.module, function);
    std::vector<bool> chosen;
    std::vector<Index> depths{0};
    for (const Index index : function.all()) {
        if (function[index].op == Op::End) depths.pop_back();
        if (!opens_construct(function[index].op)) continue;
        const Index levels = depths.back() < kDeepest ? count_levels(view, index) : 0;
        depths.push_back(depths.back() + 1 + levels);
        if (depths.back() > 2 * kDeepest) return false;
        if (levels == 0) continue;
        chosen.resize(function.size());
        chosen[index] = true;
    }
    return !chosen.empty() && rewrite<Nester>(context, function, chosen);
}

}  // namespace whittle::passes
