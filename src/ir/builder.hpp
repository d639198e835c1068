#pragma once

#include "ir/ops.hpp"

#include <utility>

namespace whittle::ir {

class Builder;

class Peephole {
public:
    /// Gives a cheaper equal of `node`, built through the builder, or none.
    virtual Ref simplify(Builder& builder, const Node& node) = 0;

protected:
    ~Peephole() = default;
};

/// A pass's own peephole, which is asked when the usual one has nothing to offer.
class Advisor {
public:
    virtual Ref advise(const Node& node) = 0;

protected:
    ~Advisor() = default;
};

/// A variable of the builder: assign it anywhere, and the builder places the phis. 0 is none.
enum class Var : Index {};

/// Where a jump goes: to the end of an open construct, or to the continue region of an open loop.
struct Label {
    Index depth = 0;
    bool is_continue = false;
    bool operator==(const Label&) const = default;
};

/// SPIR-V's universal limit on the nesting of control flow.
inline constexpr Index kMaxDepth = 1023;

/// Builds a function front to back. It folds constants and numbers values as they arrive.
///
/// A region that is still reachable when the next one begins flows on naturally: an arm to its end, a case
/// into the next, a loop body to its continue region. Nothing may be emitted while `reachable()` is false.
/// The result may hold Nops, copies and dead code until it is swept.
class Builder : public View {
public:
    /// `function` must have no code yet.
    Builder(Module& module, Function& function, Peephole* peephole, std::size_t expected_size);

    /// From now on nothing is folded, numbered or learned.
    void keep_all() { keeps_all_ = true; }

    /// A condition that a branch or an ASSUME has shown, from an instruction on and while a scope is open.
    struct Lesson {
        Ref condition;
        bool value;
        Index scope;
        Index position;
    };
    /// From now on, lessons are noted too.
    void set_advisor(Advisor* advisor) { advisor_ = advisor; }
    bool has_advisor() const { return advisor_ != nullptr; }
    const std::vector<Lesson>& lessons() const { return lessons_; }
    /// What is made in a scope can be used while that is open.
    Index scope() const { return scope_; }
    bool is_open(Index scope) const { return is_open_[scope] != 0; }
    void explain(std::string_view identity) { module().explain(location_, identity); }

    // Values.
    Ref emit(const Node& node);
    Ref emit(Op op, Ref type, RefSpan args, Attrs attrs = {}) { return emit({op, type, args, attrs}); }
    Ref emit(Op op, Ref type, std::initializer_list<Ref> args, Attrs attrs = {}) {
        return emit({op, type, {args.begin(), args.size()}, attrs});
    }
    /// As `emit`, for one that `is_simplest`, with operands that are computed as its own were. Only the
    /// advisor is asked. `latest` is the last of its local operands, or 0. Most of what a pass copies comes
    /// this way.
    Ref emit_again(const Inst& inst, RefSpan args, Index latest) {
        if (const Ref advice = advisor_ != nullptr ? advise_again(inst, args) : Ref()) return advice;
        if (inst.effect > Effect::Convergent || keeps_all_) return Ref::local(append(inst, args.data()));
        Index users = 0;
        for (Index user = notes_[latest].first_user; user != 0 && users < kMaxListedUsers;
             user = notes_[user].next_user)
            users += out_[user].op == inst.op ? kMaxListedUsers : 1;
        if (latest == 0 || users >= kMaxListedUsers)
            return number({inst.op, inst.type, args, inst.attrs}, inst.effect);
        const Index index = append(inst, args.data());
        notes_[index].next_user = std::exchange(notes_[latest].first_user, index);
        return Ref::local(index);
    }
    /// Numbers an instruction with no effects, but does not simplify it: for a peephole to emit its final
    /// form.
    Ref keep(const Node& node) { return number(node, effect_of(*this, node)); }
    /// A parameter or variable. `name` is as `Inst::link`.
    Ref declare(Op op, Ref type, Attrs attrs, Index name);
    Ref extract(Ref composite, Index index);
    /// `value` in place of a result that had `attrs`: a copy, if that is needed to keep NonUniform.
    Ref stand_in(Ref value, Attrs attrs);
    /// The constant that the branches around this point show `value` to be, or else `value`.
    Ref known(Ref value) const {
        if (!value.is_local()) return value;
        const Note& note = notes_[value.index()];
        return is_open_[note.fact_scope] != 0 ? note.fact : value;
    }
    /// Makes `known` give this constant, while the present scope is open.
    void note_constant(Ref value, Ref constant) {
        notes_[value.index()].fact = constant;
        notes_[value.index()].fact_scope = scope();
    }
    void set_location(Index location) { location_ = location; }
    /// Whether building again could simplify more: something was learned only after its uses were built.
    bool wants_another_round() const { return wants_another_round_; }

    // Variables.
    Var make_var(Ref type, Attrs attrs = {});
    void set(Var var, Ref value);
    /// Undefined if it was never set.
    Ref get(Var var);
    /// The variable is not read again, so it needs no more phis.
    void retire(Var var) { vars_[static_cast<Index>(var)].is_retired = true; }
    Ref take(Var var) {
        retire(var);
        return get(var);
    }

    // Control flow.
    bool reachable() const { return reachable_; }
    Index depth() const { return depth_; }
    Label begin_if(Ref condition, bool negate, Ref control = Ref::literal(0));
    void begin_else();
    /// `carried` are the variables that one round sets and the next may read.
    Label begin_loop(RefSpan control, std::span<const Var> carried);
    void begin_continue();
    /// Ends the continue region: loops again if `condition != negate`, and else leaves the loop.
    void repeat(Ref condition, bool negate);
    Label begin_switch(Ref selector, Ref control);
    void begin_case(bool is_default, RefSpan values);
    /// A region that a jump can leave early. It leaves no trace if none does.
    Label begin_block();
    void end();
    /// SPIR-V lets a jump leave only the innermost loop or switch. Any other becomes a flag that is tested
    /// after each construct between; values defined in those and used after them must then be kept in
    /// variables.
    void jump(Label target);
    bool is_direct(Label target) const { return obstacle(target) == 0; }
    /// Whether this point lies in a continue construct, which must not be left except through its end.
    bool in_continue_construct() const;

private:
    struct Note {
        Index scope = 0;  // the value can be reused while this is open
        Index fact_scope = 0;
        Ref fact;
        // The first few numbered instructions whose latest operand this is.
        Index first_user = 0;
        Index next_user = 0;
    };
    struct VarState {
        Ref value;
        Ref type;
        Attrs attrs;
        bool is_retired = false;
        Index saved_in = 0;  // the scope whose undo list has it
        Index stamp = 0;     // of the last edge or join that saw it
        Index row = 0;
    };
    struct Undo {
        Var var;
        Ref value;
        Index saved_in;
    };
    struct Assignment {
        Var var;
        Index edge;
        Ref value;
    };
    struct Join {
        SmallVector<Index, 4> jumps;  // 0 for the edge from a switch's header
        std::vector<Assignment> assignments;
    };
    struct Carried {
        Var var;
        Index phi;
    };
    struct Relay {
        Var flag;
        Label target;
    };
    struct Frame {
        Op op = Op::Nop;
        Index opener = 0;
        Index marker = 0;  // the latest
        Index scope = 0;
        bool repeats = false;
        bool then_reaches_end = false;
        std::vector<Undo> undo;
        Join exit;
        Join next;  // the continue region, or the next case
        std::vector<Carried> carried;
        std::vector<Relay> relays;
    };

    static constexpr Index kMaxListedUsers = 4;

    /// With these operands, at the present location, and with no link.
    Index append(const Inst& inst, const Ref* args) {
        const Index index = out_.size();
        out_.code.push_back(inst);
        Inst& added = out_.code.back();
        added.first = static_cast<Index>(out_.operands.size());
        added.link = 0;
        added.location = location_;
        added.is_simplest = peephole_ != nullptr;
        for (const Ref& arg : RefSpan(args, inst.count)) out_.operands.push_back(arg);
        out_.note(inst.op);
        if (index == notes_.size()) notes_.resize(2 * notes_.size());
        notes_[index] = {scope_, 0, {}};
        return index;
    }
    Index append(const Node& node, Effect effect);
    Ref advise_again(const Inst& inst, RefSpan args);
    Index append_control(Op op, std::initializer_list<Ref> args);
    bool may_simplify(const Node& node) const;
    Ref simplify(const Node& node);
    bool equals(Index index, const Node& node, Index link) const;
    Index append_numbered(const Node& node, Effect effect, Index link);
    Ref number_in_table(const Node& node, Effect effect, Index link);
    Index& number_slot(const Node& node, Index link);
    Ref number(const Node& node, Effect effect, Index link = 0);
    void learn(Ref condition, bool value, bool is_part = false);

    Frame& top() { return frames_[depth_]; }
    Label open(Index opener);
    void open_scope();
    void close_scope();
    Index next_marker(Op op, RefSpan args);
    Index obstacle(Label target) const;
    void add_edge(Label target, Index jump);
    void jump_directly(Label target);
    bool take_back_only_jump(Join& join);
    void place(Join& join, Index marker, Index opener);
    Ref merge(RefSpan values, Var var, Index marker, Index opener);
    void seal_loop(Frame& frame);
    void relay(const std::vector<Relay>& relays);

    Function& out_;
    Peephole* peephole_;
    Advisor* advisor_ = nullptr;
    std::vector<Lesson> lessons_;
    Index peephole_depth_ = 0;
    Index location_ = 0;
    Index scope_ = 0;  // the innermost frame's
    bool keeps_all_ = false;
    bool reachable_ = true;
    bool wants_another_round_ = false;

    std::vector<Note> notes_;     // by instruction, and some to spare
    std::vector<Index> numbers_;  // open addressing
    std::size_t number_count_ = 0;
    std::vector<std::uint8_t> is_open_;  // by scope; scope 0 never is

    std::vector<VarState> vars_;
    Index stamp_ = 0;
    std::vector<Frame> frames_;  // those above `depth_` are kept for their memory
    Index depth_ = 0;
    std::vector<Var> join_vars_;
    std::vector<Ref> join_values_;
};

}  // namespace whittle::ir
