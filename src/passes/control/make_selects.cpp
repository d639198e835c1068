// Runs both arms of a small branch, and picks the results with selects.
//
//   if (c) x = a + 1; else x = b;        =>   x = select(c, a + 1, b);
//   if (c) out = a; else out = b;        =>   out = select(c, a, b);
#include "analysis/cost_model.hpp"
#include "analysis/memory.hpp"
#include "analysis/uniformity.hpp"
#include "passes/rewrite.hpp"
#include "spirv/binary.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

// The most operations that may be run in vain, selects included. A branch costs its test, its jumps, and both
// arms where a subgroup disagrees.
constexpr Index kMaxCostForSpeed = 6;
constexpr Index kMaxCostIfDivergent = 20;
constexpr Index kMaxCostForSize = 256;
constexpr Index kNever = 1U << 24;

bool takes_scalar_condition(const Module& module) { return module.version >= spirv::version_word(1, 4); }

Index cost_of_select(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    if (!type.is_plain) return kNever;
    if (type.lanes() != 0) return type.lanes();
    return type.kind == TypeKind::Matrix && takes_scalar_condition(module)
               ? type.count * module.type(type.element).count
               : kNever;
}

/// Whether both arms end in a store through the same pointer.
bool ends_in_one_store(const View& view, Index branch) {
    const Function& function = view.function();
    const Index one = function[branch].link - 2;
    const Index other = function.end_of(branch) - 2;
    return function[one].op == Op::Store && function[other].op == Op::Store && function[one].count == 2 &&
           function[other].count == 2 && function.args(one)[0] == function.args(other)[0] &&
           analysis::is_plain_store(view, one) && view.attrs(function.args(one)[1]).extra == 0 &&
           view.attrs(function.args(other)[1]).extra == 0;
}

/// Marks the Ifs to flatten. An outer one can be only if all within it are. With `may_diverge`, more is
/// spent on those that lanes may differ on.
std::vector<bool> plan(const View& view, Level level, const std::function<bool(Index)>& may_diverge = {}) {
    const Function& function = view.function();
    std::vector<bool> chosen;
    std::vector<Index> costs{0};
    const auto add = [&](std::uint64_t cost) {
        costs.back() = static_cast<Index>(std::min<std::uint64_t>(kNever, costs.back() + cost));
    };
    std::vector<Index> shared_stores{0};  // for each open construct, its opener if its arms end in one store
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        if (opens_construct(inst.op)) {
            costs.push_back(inst.op == Op::If && function.edges(function.end_of(index)) == 2 ? 0 : kNever);
            shared_stores.push_back(costs.back() == 0 && ends_in_one_store(view, index) ? index : 0);
        } else if (inst.op == Op::End) {
            for (const Index phi : function.phis(index))
                add(cost_of_select(view.module(), function[phi].type));
            if (shared_stores.back() != 0)
                add(cost_of_select(view.module(), view.type_of(function.args(index - 2)[1])));
            const Index cost = costs.back();
            const auto control = static_cast<spirv::SelectionControl>(
                cost < kNever ? view.module().word(function.args(inst.link)[2]) : 0);
            const bool is_eager = level == Level::Size || control == spirv::SelectionControl::Flatten;
            const bool flatten = control != spirv::SelectionControl::DontFlatten &&
                                 (cost <= (is_eager ? kMaxCostForSize : kMaxCostForSpeed) ||
                                  (cost <= kMaxCostIfDivergent && may_diverge && may_diverge(inst.link)));
            costs.pop_back();
            add(flatten && shared_stores.back() == 0 ? cost : kNever);
            shared_stores.pop_back();
            if (!flatten) continue;
            chosen.resize(function.size());
            chosen[inst.link] = true;
        } else if (inst.effect == Effect::Pure) {
            if (costs.size() > 1 && costs.back() < kNever) add(analysis::price_of(view, index));
        } else if (inst.op != Op::Else && inst.op != Op::Jump && inst.op != Op::Phi) {
            const Index branch = shared_stores.back();
            if (branch == 0 || (index != function[branch].link - 2 && index != function.end_of(branch) - 2))
                add(kNever);
        }
    }
    return chosen;
}

class Selector : public Rewriter {
public:
    Selector(Builder& out, const Function& source, const std::vector<bool>& chosen)
        : Rewriter(out, source), chosen_(chosen) {}

private:
    void visit(Index index) override {
        if (!chosen_[index]) return copy(index);
        const Index other = source_[index].link;
        const Index end = source_[other].link;
        const bool stores = ends_in_one_store(in_, index);
        const Index tail = stores ? 2 : 1;
        copy_range({index + 1, other - tail});
        copy_range({other + 1, end - tail});
        out_.set_location(source_[stores ? end - 2 : index].location);
        for (const Index phi : source_.phis(end)) {
            const RefSpan args = source_.args(phi);
            define(phi, select(index, args[source_.edge(other - 1)], args[source_.edge(end - 1)],
                               source_[phi].attrs));
        }
        if (!stores) return;
        const Ref value = select(index, source_.args(other - 2)[1], source_.args(end - 2)[1], {});
        out_.emit(Op::Store, {}, {map(source_.args(end - 2)[0]), value});
    }

    Ref select(Index branch, Ref first, Ref second, Attrs attrs) {
        if (source_.is_negated(branch)) std::swap(first, second);
        return emit_select(out_, map(source_.args(branch)[0]), map(first), map(second), attrs);
    }

    const std::vector<bool>& chosen_;
};

/// Only the branches that choose conditions, and integers if it `takes_integers`.
bool flatten_choices(Context& context, Function& function, Level level, bool takes_integers) {
    if (!function.has(Op::If)) return false;
    const View view(context.module, function);
    std::vector<bool> chosen = plan(view, level);
    const auto is_of_kind = [&](Index phi) {
        const Type type = view.type(Ref::local(phi));
        return type.kind == TypeKind::Bool || (takes_integers && type.lane_kind == TypeKind::Int);
    };
    for (Index index = 1; index < chosen.size(); ++index) {
        if (!chosen[index]) continue;
        const Index end = function.end_of(index);
        const Range phis = function.phis(end);
        chosen[index] =
            !phis.empty() && std::ranges::all_of(phis, is_of_kind) && !ends_in_one_store(view, index);
        if (chosen[index]) index = end;
    }
    return std::ranges::count(chosen, true) != 0 && rewrite<Selector>(context, function, chosen);
}

}  // namespace

bool make_selects(Context& context, Function& function) {
    if (!function.has(Op::If)) return false;
    const std::vector<bool> chosen = plan(View(context.module, function), context.level);
    return !chosen.empty() && rewrite<Selector>(context, function, chosen);
}

bool join_conditions(Context& context, Function& function) {
    return flatten_choices(context, function, context.level, false);
}

bool flatten_words(Context& context, Function& function) {
    return flatten_choices(context, function, Level::Size, true);
}

bool flatten_divergent(Context& context, Function& function) {
    if (!function.has(Op::If)) return false;
    const View view(context.module, function);
    std::optional<analysis::Uniformities> uniformities;
    const std::vector<bool> chosen = plan(view, context.level, [&](Index branch) {
        if (!uniformities) uniformities.emplace(view, context.decorations());
        return uniformities->at(branch) == analysis::Uniformity::Lane;
    });
    return !chosen.empty() && rewrite<Selector>(context, function, chosen);
}

}  // namespace whittle::passes
