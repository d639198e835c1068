// A loop in which later rounds only overwrite what earlier ones set runs backward, and stops at the first
// round that sets anything.
//
//   for (s = 0; s < n; ++s) if (covers(s)) c = shade(s);
//   =>   for (s = n; s > 0;) if (covers(--s)) { c = shade(s); break; }
#include "analysis/patterns.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLargestLoop = 4096;

struct Plan {
    analysis::Counter counter;
    std::vector<Index> results;  // the other phis
    /// By the jump or select at which a round has won: what it gives each result.
    std::map<Index, Refs> wins{};
    bool select_wins_if_true = true;
};

class Planner {
public:
    Planner(const View& view, Index loop, const analysis::Counter& counter)
        : view_(view),
          function_(view.function()),
          range_{loop, function_.end_of(loop)},
          plan_{counter, {}},
          depends_(range_.size()) {}

    std::optional<Plan> plan(const std::vector<Index>& last_uses) {
        Refs next;
        for (const Index phi : function_.phis(range_.first)) {
            if (phi == plan_.counter.phi) continue;
            plan_.results.push_back(phi);
            depends_[phi - range_.first] = true;
            next.push_back(function_.args(phi)[1]);
        }
        if (next.empty() || !find_dependences(last_uses) || !follow(next, 0) || plan_.wins.empty())
            return std::nullopt;
        return plan_;
    }

private:
    bool depends(Ref value) const { return range_.contains(value) && depends_[value.index() - range_.first]; }

    /// Returns false if anything but a phi or a select's choice depends on a result, or a round has an
    /// effect.
    bool find_dependences(const std::vector<Index>& last_uses) {
        if (last_uses[plan_.counter.phi] > range_.last) return false;
        for (const Index index : Range{function_.phis(range_.first).last, range_.last}) {
            const Inst& inst = function_[index];
            const RefSpan args = function_.args(index);
            const bool leaves =
                (inst.op == Op::Jump && inst.link >= range_.last && index != plan_.counter.test + 1) ||
                (inst.op == Op::Repeat && inst.link == range_.last && view_.can_exit(index));
            if (leaves || last_uses[index] > range_.last || is_convergent(inst) ||
                (inst.effect == Effect::Writes && inst.op != Op::AssumeTrueKHR))
                return false;
            if (std::ranges::none_of(args, [&](Ref arg) { return depends(arg); })) continue;
            if (inst.op != Op::Phi && (inst.op != Op::Select || depends(args[0]))) return false;
            depends_[index - range_.first] = true;
        }
        // An inner loop's phi may depend on what comes after it.
        for (const Index index : Range{function_.phis(range_.first).last, range_.last}) {
            if (function_[index].op != Op::Loop) continue;
            for (const Index phi : function_.phis(index)) {
                if (depends(function_.args(phi)[1])) return false;
            }
        }
        return true;
    }

    bool keeps_all(RefSpan values) const {
        return std::ranges::equal(values, plan_.results, {}, {}, Ref::local);
    }
    bool sets_all(RefSpan values) const {
        return std::ranges::none_of(values, [&](Ref value) { return depends(value); });
    }

    static Refs column(const View& view, RefSpan values, Index operand) {
        Refs result;
        for (const Ref value : values) result.push_back(view.arg(value, operand));
        return result;
    }

    /// Whether the results either all keep their values or all get new ones, on each way to `jump`.
    bool follow(RefSpan values, Index jump) {
        if (keeps_all(values)) return true;
        if (sets_all(values)) return jump != 0 && plan_.wins.emplace(jump, Refs(values)).second;
        if (!std::ranges::all_of(
                values, [&](Ref value) { return depends(value) && view_.op(value) == view_.op(values[0]); }))
            return false;
        // A win may skip the rest of its round, so nothing after it may undo or change it.
        if (view_.op(values[0]) == Op::Select) {
            const Ref condition = view_.arg(values[0], 0);
            if (jump != 0 || view_.type(condition).is_vector() ||
                !is_always_defined(view_, condition, Ref::local(plan_.counter.phi)) ||
                std::ranges::count(column(view_, values, 0), condition) != std::ssize(values))
                return false;
            plan_.select_wins_if_true = keeps_all(column(view_, values, 2));
            const Refs won = column(view_, values, plan_.select_wins_if_true ? 1 : 2);
            plan_.wins.emplace(std::ranges::max(values, {}, &Ref::index).index(), won);
            return sets_all(won) && keeps_all(column(view_, values, plan_.select_wins_if_true ? 2 : 1));
        }
        Index marker = values[0].index();
        while (function_[marker].op == Op::Phi) --marker;
        const Range phis = function_.phis(marker);
        if (function_[marker].op == Op::Loop ||
            !std::ranges::all_of(values, [&](Ref value) { return phis.contains(value); }))
            return false;
        // Each way into the marker must go on to `jump`, or a win on it might not have counted.
        const Index until = jump != 0 ? jump : range_.last - 1;
        for (const Index index : Range{marker, until}) {
            const Inst& inst = function_[index];
            if (opens_construct(inst.op) && function_.end_of(index) > until) return false;
            const bool passes = jump == 0 && inst.link == function_[range_.first].link;
            if (inst.op == Op::Jump && !passes &&
                (inst.link > until || function_[inst.link].op != Op::End ||
                 function_[inst.link].link < marker))
                return false;
        }
        const Index opener = function_[marker].op == Op::End ? function_[marker].link : range_.first;
        return function_[marker].op != Op::Case &&
               std::ranges::all_of(Range{opener, marker}, [&](Index index) {
                   const Inst& inst = function_[index];
                   if (inst.link != marker || (inst.op != Op::Jump && inst.op != Op::Repeat)) return true;
                   return inst.op == Op::Jump ? follow(column(view_, values, function_.edge(index)), index)
                                              : !view_.can_exit(index);
               });
    }

    const View& view_;
    const Function& function_;
    Range range_;
    Plan plan_;
    std::vector<bool> depends_;
};

class Reverser : public Rewriter {
public:
    Reverser(Builder& out, const Function& source, Index loop, const Plan& plan)
        : Rewriter(out, source), loop_(loop), plan_(plan) {}

private:
    void visit(Index index) override {
        if (index == loop_) return reverse();
        if (index == plan_.counter.test) return;
        const auto won = plan_.wins.find(index);
        if (won == plan_.wins.end()) return copy(index);
        const bool is_select = source_[index].op == Op::Select;
        if (is_select) out_.begin_if(map(source_.args(index)[0]), !plan_.select_wins_if_true);
        for (std::size_t i = 0; i < results_.size(); ++i) out_.set(results_[i], map(won->second[i]));
        out_.jump(exit_);
        if (!is_select) return;
        out_.begin_else();
        out_.end();
        copy(index);
    }

    void reverse() {
        const analysis::Counter& counter = plan_.counter;
        const Ref type = source_[counter.phi].type;
        const Index next = source_[loop_].link;
        const bool goes_up = counter.step == 1;
        // The counter's value when the loop ends. If that wraps, the loop never did end.
        const Var left = out_.make_var(type);
        out_.set(left, out_.emit(Op::IAdd, type,
                                 {map(goes_up ? counter.running.high : counter.running.low),
                                  module_.constant(type, counter.running.is_strict ? 0 : counter.step)}));
        for (const Index phi : plan_.results) {
            define(phi, map(source_.args(phi)[0]));
            out_.set(results_.emplace_back(out_.make_var(source_[phi].type, source_[phi].attrs)),
                     map(Ref::local(phi)));
        }
        out_.explain("a loop runs backward and stops at the winner");
        exit_ = out_.begin_loop(source_.args(loop_), {&left, 1});
        route(next, {exit_.depth, true});
        const Op beyond = counter.running.is_signed ? Op::SGreaterThan : Op::UGreaterThan;
        const Ref truth = module_.bool_type();
        out_.begin_if(out_.emit(goes_up ? beyond : analysis::mirrored(beyond), truth,
                                {out_.get(left), map(counter.start)}),
                      true);
        out_.jump(exit_);
        out_.begin_else();
        out_.end();
        const Ref round =
            out_.emit(Op::IAdd, type, {out_.get(left), module_.constant(type, 0 - counter.step)});
        define(counter.phi, round);
        copy_range(source_.region(loop_));
        out_.begin_continue();
        take_phis(next);
        copy_range({source_.phis(next).last, source_[next].link - 1});
        if (out_.reachable()) {
            out_.set(left, round);
            out_.repeat(module_.boolean(true), false);
        }
        out_.retire(left);
        out_.end();
        for (std::size_t i = 0; i < results_.size(); ++i) define(plan_.results[i], out_.take(results_[i]));
    }

    Index loop_;
    const Plan& plan_;
    std::vector<Var> results_;
    Label exit_;
};

}  // namespace

bool find_winners(Context& context, Function& function) {
    const View view(context.module, function);
    std::vector<Index> last_uses;
    for (const Index loop : function.all()) {
        if (function[loop].op != Op::Loop || function.phis(loop).size() < 2) continue;
        const Range range{loop, function.end_of(loop)};
        const std::optional<analysis::Counter> counter = analysis::counter_of(view, loop);
        if (!counter || range.size() > kLargestLoop || !function.phis(range.last).empty()) continue;
        const bool goes_up = counter->running.low == Ref::local(counter->phi);
        if (counter->step != (goes_up ? 1 : ~0U) ||
            range.contains(goes_up ? counter->running.high : counter->running.low))
            continue;
        if (last_uses.empty()) last_uses = analysis::last_uses(function);
        const std::optional<Plan> plan = Planner(view, loop, *counter).plan(last_uses);
        // Neither the continue region nor an inner loop may be left for the loop's end.
        const auto is_reachable = [&](const auto& win) {
            Index loops = 0;
            for (const Index index : Range{loop + 1, win.first})
                loops += function[index].op == Op::Loop && function.end_of(index) > win.first ? 1U : 0U;
            return loops == 0 && win.first < function[loop].link;
        };
        if (plan && std::ranges::all_of(plan->wins, is_reachable))
            return rewrite<Reverser>(context, function, loop, *plan);
    }
    return false;
}

}  // namespace whittle::passes
