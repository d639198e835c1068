#include "ir/rewriter.hpp"

#include "ir/sightings.hpp"

#include <algorithm>
#include <utility>

namespace whittle::ir {

Rewriter::Rewriter(Builder& out, const Function& source)
    : out_(out), module_(out.module()), source_(source), in_(module_, source), images_(source.size()) {}

void Rewriter::run() { copy_range(source_.all()); }

Refs Rewriter::map_args(Index index, Index first) const {
    Refs args;
    for (const Ref arg : source_.args(index).subspan(first)) args.push_back(map(arg));
    return args;
}

void Rewriter::copy_value(Index index) {
    const Inst& inst = source_[index];
    std::array<Ref, kFewOperands> mapped;
    if (!inst.is_simplest || inst.count > kFewOperands ||
        (inst.effect == Effect::Writes && inst.op != Op::Store))
        return copy_changed(index);
    const Ref* originals = source_.operands.data() + inst.first;
    Index latest = 0;
    for (Index i = 0; i < inst.count; ++i) {
        Ref arg = originals[i];
        if (arg.is_local()) {
            const Image& image = images_[arg.bits()];
            arg = image.value;
            if (image.novelty != 0 || image.escape != Var{} || !arg || out_.known(arg) != arg)
                return copy_changed(index);
            latest = std::max(latest, arg.bits());
        }
        mapped[i] = arg;
    }
    const RefSpan args(mapped.data(), inst.count);
    const Ref next = Ref::local(out_.function().size());
    const Ref value = out_.emit_again(inst, args, latest);
    define(index, value,
           value == next && (!out_.has_advisor() || is_made_of(next, inst.op, args)) ? 0 : kChanged);
}

bool Rewriter::is_made_of(Ref value, Op op, RefSpan args) const {
    const Inst& inst = out_.function()[value.index()];
    bool is_same = inst.op == op && inst.count == args.size();
    for (Index i = 0; is_same && i < inst.count; ++i)
        is_same = out_.function().operands[inst.first + i] == args[i];
    return is_same;
}

void Rewriter::copy_changed(Index index) {
    const Inst& inst = source_[index];
    Refs args;
    std::uint8_t novelty = inst.is_simplest ? 0 : kChanged;
    for (const Ref original : source_.args(index)) {
        args.push_back(map(original));
        if (!original.is_local()) continue;
        const Image& image = images_[original.index()];
        novelty =
            std::max(novelty, args.back() == image.value && image.escape == Var{} ? image.novelty : kChanged);
    }
    const Ref next = Ref::local(out_.function().size());
    const Ref value = out_.emit(inst.op, inst.type, args, inst.attrs);
    if (value != next || !is_made_of(next, inst.op, args)) return define(index, value);
    // Lanes and pointers are traced through any number of steps, and nothing is traced through memory.
    define(index, value,
           inst.effect > Effect::Partial || novelty == 0 ? 0
           : traits(inst.op).is_lanewise                 ? novelty - 1
                                                         : novelty);
}

/// Nothing looks into a phi, so one that is still a phi of its own has not changed.
void Rewriter::define_phi(Index phi, Range phis, Ref value) {
    constexpr Index kMostCompared = 32;
    const bool is_own = out_.op(value) == Op::Phi && value.index() + phis.size() >= out_.function().size() &&
                        phis.size() <= kMostCompared &&
                        std::ranges::none_of(Range{phis.first, phi},
                                             [&](Index other) { return images_[other].value == value; });
    define(phi, value, is_own ? 0 : kChanged);
}

void Rewriter::copy_range(Range range) {
    const bool has_locations = module_.locations.size() > 1;
    const Index sightings = has_locations ? count_sightings(source_) : 0;
    const auto copy_sightings = [&](Index position) {
        for (Index i = find_sighting(source_, position); i < sightings; ++i) {
            const Sighting seen = sighting_at(source_, i);
            if (seen.position != position) break;
            const bool is_gone = seen.value.is_local() && !is_defined(seen.value.index());
            sight(out_, seen.subject, is_gone ? Ref() : map(seen.value), map_location(seen.location));
        }
    };
    for (Index index = range.first; index < range.last && out_.reachable();) {
        const Inst& inst = source_[index];
        if (sightings != 0) copy_sightings(index);
        if (has_locations) out_.set_location(map_location(inst.location));
        visit(index);
        index = inst.effect == Effect::Control ? source_.next(index) : index + 1;
    }
}

void Rewriter::copy_control(Index index) {
    const Inst& inst = source_[index];
    switch (inst.op) {
    case Op::If: return copy_if(index);
    case Op::Loop: return copy_loop(index);
    case Op::Switch: return copy_switch(index);
    case Op::Repeat: return copy_repeat(index);
    case Op::Jump:
        pass_phis(inst.link, source_.edge(index));
        if (const Image& target = images_[inst.link]; target.label_depth != 0)
            out_.jump({target.label_depth, target.label_continues});
        return;
    case Op::Variable:
    case Op::FunctionParameter:
        return define(index, out_.declare(inst.op, inst.type, inst.attrs, inst.link), 0);
    default: return copy_changed(index);
    }
}

void Rewriter::pass_phis(Index marker, Index edge) {
    for (const Index phi : source_.phis(marker)) {
        Var& var = images_[phi].phi;
        if (var == Var{}) var = out_.make_var(source_[phi].type, source_[phi].attrs);
        out_.set(var, map(source_.args(phi)[edge]));
    }
}

void Rewriter::take_phis(Index marker) {
    const Range phis = source_.phis(marker);
    for (const Index phi : phis) {
        const Var var = std::exchange(images_[phi].phi, Var{});
        if (var == Var{}) continue;
        const Ref value = out_.take(var);
        if (out_.reachable()) define_phi(phi, phis, out_.stand_in(value, source_[phi].attrs));
    }
}

void Rewriter::watch_escapes(Range range) {
    if (last_uses_ == nullptr) return;
    for (const Index index : range) {
        const Inst& inst = source_[index];
        if ((*last_uses_)[index] <= range.last || is_watched(index) || !module_.type(inst.type).is_plain)
            continue;
        has_watched_ = true;
        images_[index].escape =
            out_.make_var(inst.type, inst.attrs.only(Attrs::kRelaxed | Attrs::kNonUniform));
    }
}

void Rewriter::release_escapes(Range range) {
    if (last_uses_ == nullptr || !has_watched_) return;
    for (const Index index : range) {
        if (is_watched(index) && (*last_uses_)[index] <= range.last)
            out_.retire(std::exchange(images_[index].escape, Var{}));
    }
}

/// Of two arms, the one with more is better placed behind the construct.
int Rewriter::staying_power(Index arm, Index end) const {
    if (source_.ends_in_jump(arm, end)) return 2;
    const Inst& last = source_[source_[arm].link - 1];
    const bool continues = last.op == Op::Jump && source_[last.link].op == Op::Continue;
    // An arm whose own branches all return ends in an Unreachable.
    const bool returns =
        last.op == Op::Return || (last.op == Op::Unreachable && source_.region(arm).size() > 1);
    return continues || returns ? 1 : 0;
}

void Rewriter::copy_if(Index index) {
    const Ref condition = map(source_.args(index)[0]);
    bool negate = source_.is_negated(index);
    Index first = index;
    Index second = source_[index].link;
    const Index end = source_[second].link;
    if (const std::optional<std::uint64_t> fixed = module_.scalar(condition)) {
        copy_range(source_.region((*fixed != 0) != negate ? first : second));
        return take_phis(end);
    }
    if (may_swap_arms_ && staying_power(first, end) > staying_power(second, end)) {
        std::swap(first, second);
        negate = !negate;
    }
    out_.begin_if(condition, negate, source_.args(index)[2]);
    copy_range(source_.region(first));
    const bool has_left = !out_.reachable();
    out_.begin_else();
    if (has_left) out_.end();
    copy_range(source_.region(second));
    if (!has_left) out_.end();
    take_phis(end);
}

bool Rewriter::is_left_from_switch(Index loop) const {
    const Index end = source_.end_of(loop);
    Index switch_end = 0;
    for (const Index index : Range{loop, end}) {
        const Inst& inst = source_[index];
        if (inst.op == Op::Switch && index > switch_end) switch_end = source_.end_of(index);
        if (inst.op == Op::Jump && inst.link == end && index < switch_end) return true;
    }
    return false;
}

void Rewriter::copy_loop(Index loop, std::span<const Var> also_carried) {
    const Index next = source_[loop].link;
    const Index end = source_[next].link;
    watch_escapes({loop, end});
    if (source_.edges(next) == 0 && (unwraps_loops_ || !is_left_from_switch(loop))) {
        route(end, out_.begin_block());
        copy_range(source_.region(loop));
    } else {
        pass_phis(loop, 0);
        SmallVector<Var, 8> carried(also_carried);
        const Range phis = source_.phis(loop);
        for (const Index phi : phis) carried.push_back(images_[phi].phi);
        const Label label = out_.begin_loop(source_.args(loop), carried);
        route(end, label);
        route(next, {label.depth, true});
        for (const Index phi : phis) define_phi(phi, phis, out_.get(images_[phi].phi));
        copy_range(source_.region(loop));
        out_.begin_continue();
        take_phis(next);
        copy_range(source_.region(next));
        for (const Index phi : phis) out_.retire(std::exchange(images_[phi].phi, Var{}));
    }
    out_.end();
    release_escapes({loop, end});
    take_phis(end);
}

void Rewriter::copy_repeat(Index index) {
    const Index end = source_[index].link;
    pass_phis(source_[end].link, 1);
    if (in_.can_exit(index)) pass_phis(end, source_.edge(index));
    out_.repeat(map(source_.args(index)[0]), source_.is_negated(index));
}

/// The case that is sure to be taken, or 0.
Index Rewriter::selected_case(Index index, Ref selector) const {
    if (source_.is_block(index)) return index + 1;
    const std::optional<std::uint64_t> value = module_.scalar(selector);
    if (!value) return 0;
    Index fallback = 0;
    for (Index one = index + 1; source_[one].op == Op::Case; one = source_[one].link) {
        if (source_.args(one)[0] == Ref::literal(1)) fallback = one;
        for (const Ref label : source_.args(one).subspan(1)) {
            if (module_.scalar(label) == value) return one;
        }
    }
    return fallback;
}

void Rewriter::copy_one_case(Index index, Index selected) {
    route(source_.end_of(index), out_.begin_block());
    pass_phis(selected, 0);
    for (Index one = selected; out_.reachable() && source_[one].op == Op::Case; one = source_[one].link) {
        take_phis(one);
        copy_range(source_.region(one));
    }
}

void Rewriter::copy_switch(Index index) {
    const Index end = source_.end_of(index);
    const Ref selector = map(source_.args(index)[0]);
    watch_escapes({index, end});
    if (const Index selected = selected_case(index, selector)) {
        copy_one_case(index, selected);
    } else {
        for (Index one = index + 1; one != end; one = source_[one].link) pass_phis(one, 0);
        route(end, out_.begin_switch(selector, source_.args(index)[1]));
        for (Index one = index + 1; one != end; one = source_[one].link) {
            out_.begin_case(source_.args(one)[0] == Ref::literal(1), source_.args(one).subspan(1));
            take_phis(one);
            copy_range(source_.region(one));
        }
    }
    out_.end();
    release_escapes({index, end});
    take_phis(end);
}

}  // namespace whittle::ir
