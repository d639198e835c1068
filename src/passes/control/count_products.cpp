// A multiple of a loop's counter becomes a counter of its own.
//
//   for (k = 0; …; ++k) use(base + k * pitch);   =>   for (k = 0, at = base; …; ++k, at += pitch) use(at);
#include "analysis/patterns.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kMostCounters = 8;

/// Instructions that each add, shift or multiply by something from outside the loop, starting from a counter.
struct Chain {
    Index phi = 0;
    std::vector<Index> steps;
};

/// By loop.
std::multimap<Index, Chain> find_chains(const View& view) {
    const Function& function = view.function();
    const std::vector<Index> uses = analysis::count_uses(function);
    const std::vector<Index> last_uses = analysis::last_uses(function);
    std::multimap<Index, Chain> chains;
    for (const Index loop : function.all()) {
        if (function[loop].op != Op::Loop || function.edges(function[loop].link) == 0) continue;
        const Range range{loop, function.end_of(loop)};
        std::map<Index, Chain> open;  // by their last instruction
        for (const Index phi : function.phis(loop)) {
            const auto [base, step] = analysis::split_constant(view, function.args(phi)[1]);
            if (base == Ref::local(phi) && analysis::is_word(view.type(base)) && function[phi].attrs.empty())
                open[phi] = {phi, {}};
        }
        // Only what every round computes: an addition in each must not replace a product in a few.
        Index exits = 0;
        for (Index index = function.phis(loop).last; index < function[loop].link && exits < 2;
             index = function.next(index)) {
            const Inst& inst = function[index];
            if (opens_construct(inst.op) && !function.phis(function.end_of(index)).empty()) continue;
            exits += inst.op == Op::If && function.edges(function.end_of(index)) < 2 ? 1U : 0U;
            const RefSpan args = function.args(index);
            const bool doubles =
                inst.op == Op::ShiftLeftLogical && analysis::word_constant(view, args[1]).value_or(32) < 32;
            if ((inst.op != Op::IAdd && inst.op != Op::IMul && !doubles) || !inst.attrs.empty()) continue;
            const Ref inner = range.contains(args[0]) ? args[0] : args[1];
            const auto from =
                range.contains(args[0]) != range.contains(args[1]) ? open.find(inner.index()) : open.end();
            if (from == open.end() || last_uses[index] > range.last) continue;
            const bool is_start = from->second.steps.empty();
            if (!is_start && uses[inner.index()] != 1) continue;
            Chain longer = from->second;
            longer.steps.push_back(index);
            if (!is_start) open.erase(from);
            open[index] = std::move(longer);
        }
        for (auto& [last, chain] : open) {
            const bool multiplies =
                std::ranges::any_of(chain.steps, [&](Index step) { return function[step].op == Op::IMul; });
            if ((multiplies || chain.steps.size() > 1) && chains.count(loop) < kMostCounters)
                chains.emplace(loop, std::move(chain));
        }
    }
    return chains;
}

class Counting : public Rewriter {
public:
    Counting(Builder& out, const Function& source, const std::multimap<Index, Chain>& chains)
        : Rewriter(out, source), chains_(chains) {}

private:
    struct NewCounter {
        Var var;
        Ref step;
    };

    void visit(Index index) override {
        if (const auto found = counters_.find(index); found != counters_.end())
            return define(index, out_.get(found->second.var));
        const Index loop = source_[index].op == Op::Repeat ? source_[source_[index].link].link : index;
        std::vector<Var> carried;
        for (auto [at, end] = chains_.equal_range(loop); at != end; ++at) {
            if (index == loop) counters_[at->second.steps.back()] = start(at->second, loop);
            const auto [var, step] = counters_.at(at->second.steps.back());
            carried.push_back(var);
            if (index != loop)
                out_.set(var, out_.emit(Op::IAdd, out_.type_of(out_.get(var)), {out_.get(var), step}));
        }
        if (source_[index].op != Op::Loop) return copy(index);
        copy_loop(index, carried);
        for (const Var var : carried) out_.retire(var);
    }

    NewCounter start(const Chain& chain, Index loop) {
        const Ref type = source_[chain.steps.back()].type;
        Ref value = map(source_.args(chain.phi)[0]);
        Ref step = module_.constant(type, analysis::split_constant(in_, source_.args(chain.phi)[1]).second);
        for (const Index index : chain.steps) {
            const RefSpan args = source_.args(index);
            const Ref outer = map(args[0].is_local() && args[0].index() > loop ? args[1] : args[0]);
            value = out_.emit(source_[index].op, type, {value, outer});
            if (source_[index].op != Op::IAdd) step = out_.emit(source_[index].op, type, {step, outer});
        }
        module_.explain(source_[chain.steps.back()].location,
                        "a product with a loop's counter becomes an addition");
        const Var var = out_.make_var(type);
        out_.set(var, value);
        return {var, step};
    }

    const std::multimap<Index, Chain>& chains_;
    std::map<Index, NewCounter> counters_;
};

}  // namespace

bool count_products(Context& context, Function& function) {
    if (!function.has(Op::Loop) || !function.has(Op::IMul)) return false;
    const std::multimap<Index, Chain> chains = find_chains(View(context.module, function));
    return !chains.empty() && rewrite<Counting>(context, function, chains);
}

}  // namespace whittle::passes
