// The part of Builder that makes control flow, and the phis of its variables.
//
// Each open region keeps a list of the variables that it changed. A jump records their values; the end of the
// region undoes them; a join compares what its edges recorded. So the work is that of writing the phis.
#include "ir/builder.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::ir {
namespace {

Ref flag(bool value) { return Ref::literal(value ? 1 : 0); }

Ref count_of(std::span<const Index> jumps) { return Ref::literal(static_cast<Index>(jumps.size())); }

}  // namespace

Var Builder::make_var(Ref type, Attrs attrs) {
    vars_.push_back({{}, type, attrs});
    return static_cast<Var>(vars_.size() - 1);
}

void Builder::set(Var var, Ref value) {
    VarState& state = vars_[static_cast<Index>(var)];
    Frame& frame = top();
    if (state.saved_in != frame.scope && depth_ != 0) {
        frame.undo.push_back({var, state.value, state.saved_in});
        state.saved_in = frame.scope;
    }
    state.value = value;
}

Ref Builder::get(Var var) {
    const VarState& state = vars_[static_cast<Index>(var)];
    return state.value ? state.value : module().undef(state.type);
}

void Builder::open_scope() {
    top().scope = scope_ = static_cast<Index>(is_open_.size());
    is_open_.push_back(1);
}

void Builder::close_scope() {
    Frame& frame = top();
    is_open_[frame.scope] = 0;
    for (const Undo& undo : frame.undo) {
        VarState& state = vars_[static_cast<Index>(undo.var)];
        state.value = undo.value;
        state.saved_in = undo.saved_in;
    }
    frame.undo.clear();
}

Label Builder::open(Index opener) {
    if (depth_ >= kMaxDepth) throw Unsupported("control flow is nested more than 1023 deep");
    if (++depth_ == frames_.size()) frames_.emplace_back();
    Frame& frame = top();
    frame.op = out_[opener].op;
    frame.opener = frame.marker = opener;
    frame.repeats = frame.then_reaches_end = false;
    frame.carried.clear();
    open_scope();
    return {depth_, false};
}

Index Builder::next_marker(Op op, RefSpan args) {
    const Index marker = append({op, {}, args, {}}, Effect::Control);
    out_.code[top().marker].link = marker;
    top().marker = marker;
    return marker;
}

Index Builder::obstacle(Label target) const {
    const Op kind = frames_[target.depth].op;
    Index innermost = 0;
    for (Index depth = depth_; depth > target.depth; --depth) {
        const Op between = frames_[depth].op;
        if (between == Op::If) continue;
        if (innermost == 0) innermost = depth;
        if (between == Op::Loop || kind != Op::Loop) return innermost;
    }
    return 0;
}

bool Builder::in_continue_construct() const {
    return std::any_of(frames_.begin() + 1, frames_.begin() + depth_ + 1,
                       [&](const Frame& frame) { return out_[frame.marker].op == Op::Continue; });
}

void Builder::add_edge(Label target, Index jump) {
    Join& join = target.is_continue ? frames_[target.depth].next : frames_[target.depth].exit;
    const auto edge = static_cast<Index>(join.jumps.size());
    join.jumps.push_back(jump);
    out_.operands[out_[jump].first + out_[jump].count - 1] = Ref::literal(edge);
    ++stamp_;
    for (Index depth = target.depth; depth <= depth_; ++depth) {
        std::vector<Undo>& changed = frames_[depth].undo;
        std::erase_if(changed,
                      [&](const Undo& undo) { return vars_[static_cast<Index>(undo.var)].is_retired; });
        for (const Undo& undo : changed) {
            VarState& state = vars_[static_cast<Index>(undo.var)];
            if (state.stamp == stamp_) continue;
            state.stamp = stamp_;
            join.assignments.push_back({undo.var, edge, state.value});
        }
    }
    reachable_ = false;
}

void Builder::jump_directly(Label target) { add_edge(target, append_control(Op::Jump, {Ref()})); }

void Builder::jump(Label target) {
    const Index through = obstacle(target);
    if (through == 0) return jump_directly(target);
    std::vector<Relay>& relays = frames_[through].relays;
    auto found =
        std::find_if(relays.begin(), relays.end(), [&](const Relay& r) { return r.target == target; });
    if (found == relays.end()) {
        found = relays.insert(relays.end(), {make_var(module().bool_type()), target});
        vars_.back().value = module().boolean(false);
    }
    set(found->flag, module().boolean(true));
    jump_directly({through, false});
}

void Builder::relay(const std::vector<Relay>& relays) {
    for (const Relay& relay : relays) {
        const Ref taken = take(relay.flag);
        if (!reachable_ || module().scalar(taken) == 0U) continue;
        if (module().is_constant(taken)) {
            jump(relay.target);
            continue;
        }
        begin_if(taken, false);
        jump(relay.target);
        begin_else();
        end();
    }
}

Ref Builder::merge(RefSpan values, Var var, Index marker, Index opener) {
    Ref only;
    bool differ = false;
    bool has_undef = false;
    for (const Ref value : values) {
        if (op(value) == Op::Undef) {
            has_undef = true;
        } else {
            differ |= only && value != only;
            only = value;
        }
    }
    if (!only) return values[0];
    // An undefined edge may as well bring the other edges' value, if that is there on every path.
    if (!differ && (!has_undef || !only.is_local() || only.index() < opener)) return only;
    const VarState& state = vars_[static_cast<Index>(var)];
    return number({Op::Phi, state.type, values, state.attrs}, Effect::Control, marker);
}

void Builder::place(Join& join, Index marker, Index opener) {
    const std::size_t edges = join.jumps.size();
    for (const Index jump : join.jumps) {
        if (jump != 0) out_.code[jump].link = marker;
    }
    reachable_ = edges != 0;

    // One row of values for each variable that some edge changed.
    ++stamp_;
    join_vars_.clear();
    join_values_.clear();
    for (const Assignment& assignment : join.assignments) {
        VarState& state = vars_[static_cast<Index>(assignment.var)];
        if (state.is_retired) continue;
        if (state.stamp != stamp_) {
            state.stamp = stamp_;
            state.row = static_cast<Index>(join_vars_.size());
            join_vars_.push_back(assignment.var);
            join_values_.insert(join_values_.end(), edges, state.value);
        }
        join_values_[state.row * edges + assignment.edge] = assignment.value;
    }
    for (std::size_t row = 0; row < join_vars_.size(); ++row) {
        const Var var = join_vars_[row];
        const std::span<Ref> values(&join_values_[row * edges], edges);
        for (Ref& value : values) {
            value = value ? skip_copies(value) : module().undef(vars_[static_cast<Index>(var)].type);
        }
        set(var, merge(values, var, marker, opener));
    }
    join.jumps.clear();
    join.assignments.clear();
}

/// If the join's only edge is the jump that was just emitted, control may as well run on without it.
bool Builder::take_back_only_jump(Join& join) {
    if (join.jumps.size() != 1 || join.jumps[0] != out_.size() - 1 || out_.code.back().op != Op::Jump)
        return false;
    out_.code.pop_back();
    join.jumps[0] = 0;
    return true;
}

Label Builder::begin_if(Ref condition, bool negate, Ref control) {
    while (op(condition) == Op::LogicalNot) {
        condition = arg(condition, 0);
        negate = !negate;
    }
    // In `a >= b || c`, the branch is on `a < b`, which was made of the first comparison just before.
    if (condition.is_local() && are_opposites(*this, Ref::local(condition.index() - 1), condition) &&
        !keeps_all_ && is_open(notes_[condition.index() - 1].scope)) {
        condition = Ref::local(condition.index() - 1);
        negate = !negate;
    }
    const Label label = open(append_control(Op::If, {condition, flag(negate), control}));
    learn(condition, !negate);
    return label;
}

void Builder::begin_else() {
    if (reachable_) jump_directly({depth_, false});
    Frame& frame = top();
    frame.then_reaches_end = !frame.exit.jumps.empty();
    close_scope();
    next_marker(Op::Else, {});
    open_scope();
    reachable_ = true;
    learn(out_.args(frame.opener)[0], out_.is_negated(frame.opener));
}

Label Builder::begin_loop(RefSpan control, std::span<const Var> carried) {
    const Index opener = append({Op::Loop, {}, control, {}}, Effect::Control);
    for (const Var var : carried) {
        const std::array<Ref, 2> values{get(var), Ref()};
        const VarState& state = vars_[static_cast<Index>(var)];
        set(var, Ref::local(append({Op::Phi, state.type, values, state.attrs}, Effect::Control)));
    }
    const Label label = open(opener);
    for (Index i = 0; i < carried.size(); ++i) top().carried.push_back({carried[i], opener + 1 + i});
    return label;
}

void Builder::begin_continue() {
    Frame& frame = top();
    if (reachable_) jump_directly({depth_, true});
    if (take_back_only_jump(frame.next)) {
        // The continue region becomes the tail of the body; `repeat` adds an empty one.
        place(frame.next, 0, frame.opener);
    } else if (!frame.next.jumps.empty()) {
        close_scope();
        const Index marker = next_marker(Op::Continue, Refs{count_of(frame.next.jumps)});
        open_scope();
        place(frame.next, marker, frame.opener + 1 + static_cast<Index>(frame.carried.size()));
    }
}

void Builder::repeat(Ref condition, bool negate) {
    for (; op(condition) == Op::LogicalNot; negate = !negate) condition = arg(condition, 0);
    Frame& frame = top();
    const std::optional<std::uint64_t> fixed = module().scalar(condition);
    const bool always = fixed && (*fixed != 0) != negate;
    if (frame.marker == frame.opener) {
        if (fixed && !always) return jump_directly({depth_, false});
        const Index jump = append_control(Op::Jump, {Ref::literal(0)});
        const Index marker = next_marker(Op::Continue, Refs{Ref::literal(1)});
        out_.code[jump].link = marker;
    }
    for (const Carried& carried : frame.carried) {
        const Ref value = get(carried.var);
        out_.operands[out_[carried.phi].first + 1] = value;
    }
    frame.repeats = true;
    if (always) {
        const Index repeat =
            append_control(Op::Repeat, {module().boolean(true), flag(false), Ref::literal(0)});
        out_.code[repeat].link = repeat + 1;
        reachable_ = false;
    } else {
        add_edge({depth_, false}, append_control(Op::Repeat, {condition, flag(negate), Ref::literal(0)}));
    }
}

/// Turns the header's phis that never change into copies.
void Builder::seal_loop(Frame& frame) {
    if (!frame.repeats && frame.marker != frame.opener) {
        throw Unsupported("a loop's continue construct never reaches its back edge");
    }
    for (const Carried& carried : frame.carried) {
        const Ref entry = skip_copies(out_.args(carried.phi)[0]);
        const Ref back = skip_copies(out_.args(carried.phi)[1]);
        const bool settles = op(back) == Op::Undef || back == entry || back == Ref::local(carried.phi);
        if (frame.repeats && !settles) continue;
        Inst& phi = out_.code[carried.phi];
        phi = {Op::CopyObject, 1, phi.type, phi.first, 0, 0, {}, Effect::Pure};
        out_.note(Op::CopyObject);
        wants_another_round_ = true;
    }
}

Label Builder::begin_switch(Ref selector, Ref control) {
    const Label label = open(append_control(Op::Switch, {selector, control}));
    reachable_ = false;
    return label;
}

void Builder::begin_case(bool is_default, RefSpan values) {
    Frame& frame = top();
    frame.next.jumps.push_back(0);
    if (reachable_) jump_directly({depth_, true});
    close_scope();
    Refs args{flag(is_default)};
    args.append(values);
    const Index marker = next_marker(Op::Case, args);
    open_scope();
    place(frame.next, marker, frame.opener);
}

Label Builder::begin_block() {
    const Label label = begin_switch(module().constant(module().int_type(false), 0), Ref::literal(0));
    begin_case(true, {});
    return label;
}

void Builder::end() {
    if (reachable_) jump_directly({depth_, false});
    Frame& frame = top();
    if (frame.op == Op::Loop) seal_loop(frame);
    const Index opener = frame.opener;
    const bool runs_once =
        frame.op == Op::Loop ? !frame.repeats : frame.op == Op::Switch && frame.marker == opener + 1;
    const bool dissolves = runs_once && (frame.exit.jumps.empty() || take_back_only_jump(frame.exit));
    Index marker = 0;
    if (dissolves) {
        out_.code[opener] = out_.code[frame.marker] = Inst{};
        wants_another_round_ = true;
    } else {
        if (frame.op == Op::Loop && runs_once) {
            next_marker(Op::Continue, Refs{Ref::literal(0)});
        }
        marker = next_marker(Op::End, Refs{count_of(frame.exit.jumps)});
        out_.code[marker].link = opener;
    }
    const bool one_arm_leaves = frame.op == Op::If && frame.exit.jumps.size() == 1;
    const bool then_survives = frame.then_reaches_end;
    wants_another_round_ |= one_arm_leaves && then_survives;
    close_scope();
    --depth_;
    scope_ = top().scope;
    place(frame.exit, marker, opener);
    if (!reachable_ && !dissolves && in_continue_construct()) {
        throw Unsupported("a continue construct would have a block that nothing reaches");
    }
    if (one_arm_leaves) learn(out_.args(opener)[0], then_survives != out_.is_negated(opener));
    if (frame.relays.empty()) return;
    std::vector<Relay> relays;
    relays.swap(frame.relays);
    relay(relays);
}

}  // namespace whittle::ir
