// A branch that only chooses integers hides them from synthesize_bits. This tries that pass on three forms of
// the function, and keeps the cheapest: as it is, with such branches as selects, and with the work on their
// results done in each arm.
//
//   if (c) { r = a; g = b; } else { r = b; g = 0; }  x = r | g << 8;
//   =>   if (c) x = a | b << 8; else x = b;
#include "analysis/patterns.hpp"
#include "passes/bits/synthesis/prospects.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLargestFunction = 2000;
constexpr std::size_t kLongestTail = 48;

/// What follows a join, and needs nothing but its phis and older values.
struct Tail {
    std::vector<Index> code;
    std::map<Index, Var> results;  ///< those that other code uses
};

bool holds_words(const View& view, Index index) {
    const Type type = view.type(Ref::local(index));
    return type.lane_kind == TypeKind::Int && type.width == 32 && view.function()[index].attrs.empty();
}

/// By End: the tails that leave fewer words than their phis have.
std::map<Index, Tail> find_tails(const View& view) {
    const Function& function = view.function();
    std::map<Index, Tail> tails;
    std::vector<Index> uses = analysis::count_uses(function);
    for (const Index end : function.all()) {
        if (function[end].op != Op::End || function[function[end].link].op != Op::If) continue;
        const Range phis = function.phis(end);
        Tail tail;
        const auto is_inside = [&](Ref arg) {
            return arg.is_local() && (phis.contains(arg) || std::ranges::count(tail.code, arg.index()) != 0);
        };
        const auto is_at_hand = [&](Ref arg) {
            return !arg.is_local() || arg.index() < function[end].link || is_inside(arg);
        };
        for (Index index = phis.last; function[index].effect != Effect::Control &&
                                      index + 1 < function.size() && tail.code.size() < kLongestTail;
             ++index) {
            const RefSpan args = function.args(index);
            if (function[index].effect != Effect::Pure || !holds_words(view, index) ||
                std::ranges::none_of(args, is_inside) || !std::ranges::all_of(args, is_at_hand))
                continue;
            for (const Ref arg : args) {
                if (is_inside(arg)) --uses[arg.index()];
            }
            tail.code.push_back(index);
        }
        Index before = 0;
        Index after = 0;
        for (const Index phi : phis) before += uses[phi] == 0 ? view.type(Ref::local(phi)).lanes() : 0;
        for (const Index index : tail.code) {
            if (uses[index] == 0) continue;
            after += view.type(Ref::local(index)).lanes();
            tail.results[index] = {};
        }
        if (after < before) tails[end] = std::move(tail);
    }
    return tails;
}

class Pusher : public Rewriter {
public:
    Pusher(Builder& out, const Function& source, std::map<Index, Tail> tails)
        : Rewriter(out, source), tails_(std::move(tails)) {
        for (auto& [end, tail] : tails_) {
            for (auto& [index, var] : tail.results) results_[index] = var = out_.make_var(source[index].type);
        }
    }

private:
    void visit(Index index) override {
        if (const auto result = results_.find(index); result != results_.end())
            return define(index, out_.take(result->second));
        const auto found = source_[index].op == Op::Jump ? tails_.find(source_[index].link) : tails_.end();
        if (found != tails_.end()) {
            for (const Index phi : source_.phis(found->first))
                define(phi, map(source_.args(phi)[source_.edge(index)]));
            for (const Index one : found->second.code) {
                out_.set_location(source_[one].location);
                copy(one);
            }
            for (const auto& [one, var] : found->second.results) out_.set(var, map(Ref::local(one)));
        }
        copy(index);
    }

    std::map<Index, Tail> tails_;
    std::map<Index, Var> results_;
};

}  // namespace

bool see_through_branches(Context& context, Function& function) {
    const View view(context.module, function);
    if (function.size() > kLargestFunction || !function.has(Op::Phi) ||
        !find_prospects(view).are_behind_branches)
        return false;

    // Where lanes differ, a GPU runs both arms, and so both copies of a tail.
    const std::map<Index, Tail> tails =
        context.is_for_gpus() || context.level == Level::Size ? std::map<Index, Tail>() : find_tails(view);
    const Function given = function;
    const auto explained = context.module.explanations;
    context.run(Pass::synthesize_bits, function);
    const auto attempt = [&](const auto& change) {
        auto best_explained = std::exchange(context.module.explanations, explained);
        const bool was_untidy = context.is_untidy;
        Function copy = given;
        if (change(copy) && context.run(Pass::synthesize_bits, copy) &&
            estimate(context, copy) < estimate(context, function)) {
            function = std::move(copy);
        } else {
            context.module.explanations = std::move(best_explained);
            context.is_untidy = was_untidy;
        }
    };
    attempt([&](Function& copy) {
        context.run(Pass::remove_blocks, copy);
        if (!context.run(Pass::flatten_words, copy)) return false;
        context.run(Pass::split_vectors, copy);
        return true;
    });
    attempt([&](Function& copy) { return !tails.empty() && rewrite<Pusher>(context, copy, tails); });
    return true;
}

}  // namespace whittle::passes
