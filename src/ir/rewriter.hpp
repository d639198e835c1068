#pragma once

#include "ir/builder.hpp"

namespace whittle::ir {

/// Copies a swept function through a builder, which simplifies it on the way. Branches on constants are
/// followed, and an arm whose sibling leaves the construct is moved behind it.
///
/// A pass overrides `visit` for the instructions that it changes. Only what lies near a change is simplified
/// anew, and the rest is merely numbered.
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

    void copy(Index index) {
        source_[index].effect == Effect::Control ? copy_control(index) : copy_value(index);
    }
    void copy_range(Range range);
    /// `also_carried` are a pass's own variables that the loop assigns.
    void copy_loop(Index loop, std::span<const Var> also_carried = {});
    Range body() const { return {source_.parameters().last, source_.size()}; }

    /// The output's value for one of the source's.
    Ref map(Ref value) const {
        if (!value.is_local()) return value;
        const Image& image = images_[value.index()];
        const Ref mapped = image.escape != Var{} ? out_.get(image.escape) : image.value;
        if (!mapped) malformed("a value is used where it is not defined");
        return out_.known(mapped);
    }
    Refs map_args(Index index, Index first = 0) const;
    void define(Index index, Ref value) { define(index, value, kChanged); }
    bool is_defined(Index index) const { return static_cast<bool>(images_[index].value); }

    /// Notes what the phis after `marker` get along an edge; `take_phis` defines them once the edges have
    /// met.
    void pass_phis(Index marker, Index edge);
    void take_phis(Index marker);
    /// Sends jumps to `marker` to `label`. With no label, they emit nothing and control runs on.
    void route(Index marker, Label label = {}) {
        images_[marker].label_depth = static_cast<std::uint16_t>(label.depth);
        images_[marker].label_continues = label.is_continue;
    }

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
    /// What an instruction of the source has become.
    struct Image {
        Ref value;
        Var phi{};
        Var escape{};
        std::uint16_t label_depth = 0;
        bool label_continues = false;
        /// Through how many more levels of users the peephole may see that it has changed.
        std::uint8_t novelty = 0;
    };
    /// As deep as the deepest rule.
    static constexpr std::uint8_t kChanged = 3;
    static constexpr Index kFewOperands = 6;

    bool is_watched(Index index) const { return images_[index].escape != Var{}; }
    void define(Index index, Ref value, std::uint8_t novelty) {
        Image& image = images_[index];
        image.value = value;
        image.novelty = novelty;
        if (image.escape != Var{}) out_.set(image.escape, value);
    }
    void define_phi(Index phi, Range phis, Ref value);
    void copy_value(Index index);
    void copy_changed(Index index);
    bool is_made_of(Ref value, Op op, RefSpan args) const;
    void copy_control(Index index);
    void copy_if(Index index);
    void copy_switch(Index index);
    void copy_one_case(Index index, Index selected);
    void copy_repeat(Index index);
    Index selected_case(Index index, Ref selector) const;
    bool is_left_from_switch(Index loop) const;
    int staying_power(Index arm, Index end) const;

    std::vector<Image> images_;
    bool has_watched_ = false;
};

}  // namespace whittle::ir
