// Applies the rules that rest on facts, where that makes the code no dearer.
//
//   ASSUME(x < 256);  min(x >> 2, 255) & 0xFF   =>   x >> 2
#include "analysis/cost_model.hpp"
#include "analysis/gpu_model.hpp"
#include "analysis/intervals.hpp"
#include "passes/bits/word_rewriter.hpp"
#include "passes/rules/rule.hpp"

#include <set>
#include <tuple>
#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMostNewInstructions = 32;
/// A replacement is built before it is judged, so rules within rules take time that is exponential in this.
constexpr int kDeepest = 3;
constexpr std::size_t kMostConditions = 8;
constexpr analysis::Word kMostSelectors = 64;

class RuleApplier : public WordRewriter, private RuleJudge {
public:
    RuleApplier(Builder& out, const Function& source, Context& context, RuleSet set)
        : WordRewriter(out, source, context), set_(set) {
        for (const Index index : source.all()) {
            if (source[index].op == Op::UDiv)
                quotients_.emplace(source.args(index)[0].bits(), source.args(index)[1].bits(),
                                   region_of(index));
            if (set == RuleSet::Machine) note_shared_indices(Ref::local(index));
        }
    }

private:
    /// A driver folds an array's stride into a shift and a mask, but not into a bit field.
    void note_shared_indices(Ref chain) {
        if (!in_.is_access_chain(chain) || in_.type(chain).storage != StorageClass::Workgroup) return;
        for (const Ref step : in_.args(chain, 1)) {
            const Ref index = analysis::skip_sign_casts(in_, step);
            if (analysis::plain_op(in_, index) == Op::BitwiseAnd ||
                analysis::plain_op(in_, index) == Op::ShiftRightLogical)
                shared_indices_.insert(index.index());
        }
    }

    /// The first marker after it: instructions that share one run together.
    Index region_of(Index index) const {
        const Index last = std::min(index + 256, source_.size());
        while (index < last && source_[index].effect != Effect::Control) ++index;
        return index;
    }

    void rewrite(Index index) override {
        const Inst& inst = source_[index];
        const RefSpan args = source_.args(index);
        if (facts_.has_fixed_a_value()) fix_operands(args);
        if (inst.op == Op::UMod && inst.attrs.empty() && inst.type == word_type_ &&
            context_.level == Level::Speed &&
            quotients_.contains({args[0].bits(), args[1].bits(), region_of(index)}) &&
            !facts_.has_one_bit_at_most(map(args[1]))) {
            out_.explain("a remainder comes from its quotient");
            const Ref x = map(args[0]);
            return define(index,
                          emit(Op::ISub, x, emit(Op::IMul, emit(Op::UDiv, x, map(args[1])), map(args[1]))));
        }
        if (inst.op == Op::Switch && !source_.is_block(index) && copy_possible_cases(index)) return;
        const RuleSet set = std::exchange(set_, shared_indices_.contains(index) ? RuleSet::Ranges : set_);
        copy(index);
        set_ = set;
        if (inst.effect > Effect::Partial || !analysis::is_word(module_.type(inst.type))) return;
        const analysis::Bounds bounds = facts_.of(map(Ref::local(index)));
        if (bounds.low != bounds.high || !map(Ref::local(index)).is_local()) return;
        out_.explain("a value has only one possibility");
        define(index, module_.constant(inst.type, bounds.low));
    }

    /// False, with nothing done, unless the selector is known never to pick some case.
    bool copy_possible_cases(Index opener) {
        const Ref selector = map(source_.args(opener)[0]);
        const analysis::Bounds bounds = facts_.of(selector);
        if (bounds.high - bounds.low >= kMostSelectors || !selector.is_local()) return false;
        const Index end = source_.end_of(opener);
        std::size_t unlabelled = 0;
        for (std::uint64_t value = bounds.low; value <= bounds.high; ++value)
            unlabelled += bounds.contains(static_cast<analysis::Word>(value)) ? 1U : 0U;
        const auto count_possible = [&](Index one) {
            return static_cast<std::size_t>(
                std::ranges::count_if(source_.args(one).subspan(1), [&](Ref label) {
                    return bounds.contains(static_cast<analysis::Word>(module_.scalar(label).value_or(0)));
                }));
        };
        const auto is_default = [&](Index one) { return source_.args(one)[0] == Ref::literal(1); };
        std::vector<Index> cases;
        for (Index one = opener + 1; one != end; one = source_[one].link) {
            cases.push_back(one);
            unlabelled -= count_possible(one);
        }
        const auto falls_through = [&](Index at) {
            return source_[at].op == Op::Jump && source_[source_[at].link].op == Op::Case;
        };
        const auto is_impossible = [&](Index one) {
            return count_possible(one) == 0 && !(is_default(one) && unlabelled != 0);
        };
        if (std::erase_if(cases, is_impossible) == 0 || cases.empty() ||
            std::ranges::any_of(Range{opener, end}, falls_through))
            return false;

        out_.explain("a switch loses the cases that cannot be");
        const bool needs_default = std::ranges::none_of(cases, is_default);
        for (const Index one : cases) pass_phis(one, 0);
        route(end, out_.begin_switch(selector, source_.args(opener)[1]));
        for (const Index one : cases) {
            const bool stands_in = needs_default && one == cases.back();
            out_.begin_case(stands_in || is_default(one),
                            stands_in ? RefSpan() : source_.args(one).subspan(1));
            take_phis(one);
            copy_range(source_.region(one));
        }
        out_.end();
        take_phis(end);
        return true;
    }

    /// A branch or an ASSUME may leave an older value one possibility.
    void fix_operands(RefSpan args) {
        for (const Ref arg : args) {
            if (!arg.is_local() || !analysis::is_word(in_.type(arg)) || !in_.attrs(arg).empty()) continue;
            const Ref value = map(arg);
            const analysis::Bounds bounds = facts_.of(value);
            if (!value.is_local() || bounds.low != bounds.high) continue;
            out_.explain("a value has only one possibility");
            out_.note_constant(value, module_.constant(out_.type_of(value), bounds.low));
        }
    }

    Ref logic(Op op, std::initializer_list<Ref> args) { return out_.emit(op, module_.bool_type(), args); }

    Ref test_for(Ref value, analysis::Interval interval) {
        using analysis::Interval;
        if (interval.size % Interval::kAll == 0) return module_.boolean(interval.size != 0);
        const Interval outside = interval.complement();
        if (interval.size == 1) return logic(Op::IEqual, {value, word(interval.first)});
        if (outside.size == 1) return logic(Op::INotEqual, {value, word(outside.first)});
        if (interval.first == 0x80000000) return logic(Op::SLessThan, {value, word(outside.first)});
        if (outside.first == 0x80000000) return logic(Op::SGreaterThanEqual, {value, word(interval.first)});
        if (outside.first == 0) return logic(Op::UGreaterThanEqual, {value, word(interval.first)});
        return logic(Op::ULessThan, {emit(Op::ISub, value, word(interval.first)),
                                     word(static_cast<std::uint32_t>(interval.size))});
    }

    /// One comparison for `a && b`, or none.
    Ref join_pair(Ref a, Ref b) {
        const auto one = analysis::interval_of(out_, a);
        const auto other = analysis::interval_of(out_, b);
        if (set_ == RuleSet::Machine && one && other && one->first == other->first) {
            const std::optional<analysis::Interval> both = intersection(one->second, other->second);
            if (both) out_.explain("two comparisons with constants are one interval");
            return both ? test_for(one->first, *both) : Ref();
        }
        return apply_rules(context_.runner, out_, {Op::LogicalAnd, module_.bool_type(), Refs{a, b}, {}}, set_,
                           this);
    }

    /// Tries each pair of comparisons in a chain of && or of ||, so that one rule serves for all the
    /// spellings.
    Ref join_comparisons(const Node& node) {
        const auto is_own = [&](Ref part) { return uses(part) <= 1 && part.is_local(); };
        Refs parts(node.args);
        for (std::size_t i = 0; i < parts.size(); ++i) {
            while (analysis::plain_op(out_, parts[i]) == node.op && is_own(parts[i]) &&
                   parts.size() < kMostConditions) {
                parts.push_back(out_.arg(parts[i], 1));
                parts[i] = out_.arg(parts[i], 0);
            }
        }
        const auto is_test = [&](Ref part) {
            return is_own(part) && traits(analysis::plain_op(out_, part)).is_comparison &&
                   analysis::is_word(out_.type(out_.arg(part, 0)));
        };
        const auto turned = [&](Ref part) {
            return node.op == Op::LogicalOr ? logic(Op::LogicalNot, {part}) : part;
        };
        for (std::size_t i = 0; i < parts.size(); ++i) {
            for (std::size_t k = i + 1; k < parts.size() && is_test(parts[i]); ++k) {
                const Ref first = is_test(parts[k]) ? turned(parts[i]) : Ref();
                const Ref joined = first ? join_pair(first, turned(parts[k])) : Ref();
                if (!joined) continue;
                Ref result = turned(joined);
                for (std::size_t other = 0; other < parts.size(); ++other) {
                    if (other != i && other != k) result = logic(node.op, {parts[other], result});
                }
                return result;
            }
        }
        return {};
    }

    Ref advise(const Node& node) override {
        if (!node.attrs.empty() || depth_ == kDeepest) return {};
        ++depth_;
        const bool is_chain =
            (node.op == Op::LogicalAnd || node.op == Op::LogicalOr) && node.type == module_.bool_type();
        Ref result = set_ == RuleSet::Ranges ? Ref()
                     : is_chain              ? join_comparisons(node)
                                             : apply_rules(context_.runner, out_, node, set_, this);
        if (!result) result = apply_rules(context_.runner, out_, node, RuleSet::Ranges, this);
        --depth_;
        return result;
    }

    analysis::Facts& facts() override { return facts_; }

    std::uint64_t cost(Op op) const { return context_.level == Level::Size ? 1 : analysis::price_of(op); }
    /// On NVIDIA, most bit-field extracts cost at least the shift and the mask that they stand for.
    std::uint64_t cost(Ref made) const {
        const Op op = out_.op(made);
        const bool is_field = op == Op::BitFieldUExtract || op == Op::BitFieldSExtract;
        return is_field && context_.is_for_gpus() && !analysis::is_aligned_field(out_, made) ? 2 : cost(op);
    }

    bool is_worth(const Rule& rule, const Node& node, RefSpan matched, Ref result) override {
        // What is the same for the job is shared with other places, or goes to the host.
        const bool jobs_are_free = rule.set == RuleSet::Shared || rule.set == RuleSet::Host;
        const auto is_free = [&](Ref value) { return jobs_are_free && facts_.is_per_job(value); };
        if (jobs_are_free && std::ranges::all_of(node.args, is_free)) return false;
        Refs made{result};
        std::uint64_t spent = 0;
        for (std::size_t i = 0; i < made.size(); ++i) {
            const Ref value = made[i];
            const bool is_new = value.is_local() && uses(analysis::skip_sign_casts(out_, value)) == 0 &&
                                out_.effect(value) <= Effect::Partial &&
                                std::find(made.begin(), made.begin() + i, value) == made.begin() + i;
            if (!is_new || is_free(value) || is_operand(value, node, matched)) continue;
            if (made.size() > kMostNewInstructions) return false;
            spent += cost(value);
            made.append(out_.args(value));
        }
        std::uint64_t saved = cost(node.op);
        Refs freed(node.args);
        for (std::size_t i = 0; i < freed.size() && i < kMostNewInstructions; ++i) {
            const Ref value = analysis::skip_sign_casts(out_, freed[i]);
            const auto is_it = [&](Ref other) { return analysis::skip_sign_casts(out_, other) == value; };
            if (!value.is_local() || uses(value) > 1 || !traits(out_.op(value)).is_lanewise ||
                is_free(value) || std::ranges::any_of(made, is_it) ||
                std::any_of(freed.begin(), freed.begin() + i, is_it)) {
                continue;
            }
            saved += cost(value);
            freed.append(out_.args(value));
        }
        return rule.set == RuleSet::Machine ? spent < saved : spent <= saved;
    }

    /// The old form needs it as well.
    bool is_operand(Ref value, const Node& node, RefSpan matched) const {
        const auto is_it = [&](Ref arg) {
            return arg == value || analysis::skip_sign_casts(out_, arg) == value;
        };
        return std::ranges::any_of(node.args, is_it) || std::ranges::any_of(matched, [&](Ref inner) {
                   return std::ranges::any_of(out_.function().args(inner.index()), is_it);
               });
    }

    RuleSet set_;
    int depth_ = 0;
    std::set<std::tuple<std::uint32_t, std::uint32_t, Index>> quotients_;
    std::set<Index> shared_indices_;
};

}  // namespace

bool apply_range_rules(Context& context, Function& function) {
    return rewrite<RuleApplier>(context, function, context, RuleSet::Ranges);
}

bool apply_shared_rules(Context& context, Function& function) {
    if (context.aims.hoists) return rewrite<RuleApplier>(context, function, context, RuleSet::Shared);
    // These pay only if several places share what they make.
    return count_matches({context.module, function}, RuleSet::Shared) > 1 &&
           rewrite_if_cheaper<RuleApplier>(context, function, context, RuleSet::Shared);
}

bool apply_host_rules(Context& context, Function& function) {
    return rewrite<RuleApplier>(context, function, context, RuleSet::Host);
}

bool apply_machine_rules(Context& context, Function& function) {
    return rewrite<RuleApplier>(context, function, context, RuleSet::Machine);
}

}  // namespace whittle::passes
