#pragma once

#include "ir/builder.hpp"

namespace whittle::ir {

/// Copies a swept function through a builder, which simplifies it on the way. Branches on constants are
/// followed, and an arm whose sibling leaves the construct is moved behind it.
///
/// A pass overrides `visit` for the instructions that it changes.
class Rewriter {
public:
    Rewriter(Builder& out, const Function& source);
    Rewriter(const Rewriter&) = delete;
    Rewriter& operator=(const Rewriter&) = delete;
    virtual ~Rewriter() = default;

    /// Copies the parameters and the body.
    void run();

protected:
    /// Called for each instruction that is reached, and once for a whole construct. Not for markers and phis.
    virtual void visit(Index index) { copy(index); }
    /// The output's location for one of the source's.
    virtual Index map_location(Index location) { return location; }

    void copy(Index index);
    void copy_range(Range range);
    /// `also_carried` are a pass's own variables that the loop assigns.
    void copy_loop(Index loop, std::span<const Var> also_carried = {});
    Range body() const { return {source_.parameters().last, source_.size()}; }

    /// The output's value for one of the source's.
    Ref map(Ref value) const {
        if (!value.is_local()) return value;
        const Ref mapped =
            is_watched(value.index()) ? out_.get(escape_vars_[value.index()]) : map_[value.index()];
        if (!mapped) malformed("a value is used where it is not defined");
        return out_.known(mapped);
    }
    Refs map_args(Index index, Index first = 0) const;
    void define(Index index, Ref value);
    bool is_defined(Index index) const { return static_cast<bool>(map_[index]); }

    /// Notes what the phis after `marker` get along an edge; `take_phis` defines them once the edges have
    /// met.
    void pass_phis(Index marker, Index edge);
    void take_phis(Index marker);
    /// Sends jumps to `marker` to `label`. With no label, they emit nothing and control runs on.
    void route(Index marker, Label label = {}) { labels_[marker] = label; }

    /// Where the output has edges that the source has not, a value may no longer dominate its uses. So those
    /// that `range` defines and that are used after its end are kept in variables, from which each use reads
    /// them.
    void watch_escapes(Range range);
    /// Frees the variables of those that `range` defines and that nothing after it uses.
    void release_escapes(Range range);

    Builder& out_;
    Module& module_;
    const Function& source_;
    const View in_;
    /// From `last_uses`. While it is set, every loop and switch watches its escapes.
    const std::vector<Index>* last_uses_ = nullptr;
    /// Whether an If's second arm may be copied before its first.
    bool may_swap_arms_ = true;
    /// Whether a loop that never repeats becomes a block even if that takes a flag. It needs `last_uses_`.
    bool unwraps_loops_ = false;

private:
    bool is_watched(Index index) const { return !escape_vars_.empty() && escape_vars_[index] != Var{}; }
    void copy_if(Index index);
    void copy_switch(Index index);
    void copy_one_case(Index index, Index selected);
    void copy_repeat(Index index);
    Index selected_case(Index index, Ref selector) const;
    bool is_left_from_switch(Index loop) const;
    int staying_power(Index arm, Index end) const;

    std::vector<Ref> map_;
    std::vector<Var> phi_vars_;
    std::vector<Var> escape_vars_;
    std::vector<Label> labels_;
};

}  // namespace whittle::ir
