// Applies the rules that rest on facts, where that makes the code no dearer.
//
//   ASSUME(x < 256);  min(x >> 2, 255) & 0xFF   =>   x >> 2
#include "analysis/cost_model.hpp"
#include "analysis/gpu_model.hpp"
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
        if (inst.op == Op::UMod && inst.attrs.empty() && inst.type == word_type_ &&
            context_.level == Level::Speed &&
            quotients_.contains({args[0].bits(), args[1].bits(), region_of(index)})) {
            out_.explain("a remainder comes from its quotient");
            const Ref x = map(args[0]);
            return define(index,
                          emit(Op::ISub, x, emit(Op::IMul, emit(Op::UDiv, x, map(args[1])), map(args[1]))));
        }
        const RuleSet set = std::exchange(set_, shared_indices_.contains(index) ? RuleSet::Ranges : set_);
        copy(index);
        set_ = set;
        if (inst.effect > Effect::Partial || !analysis::is_word(module_.type(inst.type))) return;
        const analysis::Bounds bounds = facts_.of(map(Ref::local(index)));
        if (bounds.low != bounds.high || !map(Ref::local(index)).is_local()) return;
        out_.explain("a value has only one possibility");
        define(index, module_.constant(inst.type, bounds.low));
    }

    Ref advise(const Node& node) override {
        if (!node.attrs.empty() || depth_ == kDeepest) return {};
        ++depth_;
        Ref result = set_ != RuleSet::Ranges ? apply_rules(context_.runner, out_, node, set_, this) : Ref();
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
    return may_match({context.module, function}, RuleSet::Shared) &&
           rewrite_if_cheaper<RuleApplier>(context, function, context, RuleSet::Shared);
}

bool apply_host_rules(Context& context, Function& function) {
    return rewrite<RuleApplier>(context, function, context, RuleSet::Host);
}

bool apply_machine_rules(Context& context, Function& function) {
    return rewrite<RuleApplier>(context, function, context, RuleSet::Machine);
}

}  // namespace whittle::passes
