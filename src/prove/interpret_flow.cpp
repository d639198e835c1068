// Branches, loops and calls.
#include "ir/ops.hpp"
#include "prove/interpreter.hpp"
#include "prove/search.hpp"
#include "spirv/grammar.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::prove {

std::string Interpreter::place() const {
    const std::uint32_t line = shapes_.decorations.place(location_).second;
    return line != 0 ? " on line " + std::to_string(line) : "";
}

void Interpreter::unsupported(const std::string& cause) const { throw Unsupported(cause + place()); }

void Interpreter::fault(Term condition, bool is_fatal, const char* cause) {
    if (terms_.both(flow_.guard, condition) != kFalse)
        out_.faults.push_back({flow_.guard, condition, out_.premise, is_fatal, cause, place()});
}

Term Interpreter::decided_by(Cell cell) {
    fault(any_undefined(terms_, {&cell, 1}), true, "a branch or an address depends on an undefined value");
    return cell.value;
}

std::size_t Interpreter::add_event(const std::string& name, Cells operands, Spaces shares, Spaces changes) {
    if (reading_.resolves_barriers) unsupported("it has both barriers and " + name);
    out_.events.push_back(
        {name, flow_.guard, out_.premise, std::move(operands), shares, out_.writes.size(), place()});
    if (changes != 0)
        out_.writes.push_back(
            {flow_.guard, {}, {terms_.constant(32, out_.events.size()), kFalse}, kFalse, changes});
    return out_.events.size() - 1;
}

void Interpreter::merge(Flow& into, Flow from) {
    if (from.guard == kFalse) return;
    if (into.guard == kFalse) {
        into = std::move(from);
        return;
    }
    const Term guard = terms_.either(into.guard, from.guard);
    const Term is_first = terms_.within(guard, into.guard);
    const auto merge_cells = [&](Cells& first, const Cells& second) {
        terms_.budget.spend(first.size() / 256);
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (first[i] != second[i]) first[i] = choose(terms_, is_first, first[i], second[i]);
        }
    };
    into.guard = guard;
    merge_cells(into.locals, from.locals);
    for (std::size_t i = 0; i < into.carried.size(); ++i) {
        Value& first = into.carried[i];
        const Value& second = from.carried[i];
        if (first.target != second.target || first.cells.size() != second.cells.size())
            unsupported("it chooses between pointers to different variables");
        merge_cells(first.cells, second.cells);
    }
}

/// The paths that meet `guard` go to wait at a marker.
void Interpreter::leave(Index marker, Index edge, Term guard) {
    if (guard == kFalse) return;
    const ir::Function& function = *frame_->function;
    Flow flow{guard, flow_.locals};
    for (const Index phi : function.phis(marker)) flow.carried.push_back(value(function.args(phi)[edge]));
    if (const auto found = frame_->escaping.find(marker); found != frame_->escaping.end()) {
        for (const Index each : found->second) flow.carried.push_back(frame_->values[each]);
    }
    merge(frame_->waiting[marker], std::move(flow));
}

void Interpreter::adopt(Index marker, Flow flow) {
    flow_ = std::move(flow);
    if (flow_.guard == kFalse) return;
    auto next = flow_.carried.begin();
    for (const Index phi : frame_->function->phis(marker)) frame_->values[phi] = std::move(*next++);
    if (const auto found = frame_->escaping.find(marker); found != frame_->escaping.end()) {
        for (const Index each : found->second) frame_->values[each] = std::move(*next++);
    }
    flow_.carried.clear();
}

void Interpreter::resume(Index marker) { adopt(marker, std::exchange(frame_->waiting[marker], {})); }

void Interpreter::run_if(Index index) {
    const ir::Function& function = *frame_->function;
    Term condition = decided_by(cells(function.args(index)[0])[0]);
    if (function.is_negated(index)) condition = terms_.invert(condition);
    const Index other = function[index].link;
    leave(other, 0, terms_.both(flow_.guard, terms_.invert(condition)));
    flow_.guard = terms_.both(flow_.guard, condition);
    run_range(function.region(index));
    resume(other);
    run_range(function.region(other));
}

void Interpreter::run_switch(Index index) {
    const ir::Function& function = *frame_->function;
    const Index end = function.end_of(index);
    const Term selector = decided_by(cells(function.args(index)[0])[0]);
    Term rest = flow_.guard;
    Index fallback = 0;
    for (Index one = index + 1; one != end; one = function[one].link) {
        if (function.args(one)[0] == Ref::literal(1)) {
            fallback = one;
            continue;
        }
        Term chosen = kFalse;
        for (const Ref label : function.args(one).subspan(1))
            chosen = terms_.either(chosen,
                                   terms_.equal(selector, terms_.like(selector, module_.global(label).bits)));
        leave(one, 0, terms_.both(rest, chosen));
        rest = terms_.both(rest, terms_.invert(chosen));
    }
    leave(fallback, 0, rest);
    for (Index one = index + 1; one != end; one = function[one].link) {
        resume(one);
        run_range(function.region(one));
    }
}

void Interpreter::find_escaping(Index loop) {
    const ir::Function& function = *frame_->function;
    auto& uses = uses_[&function];
    if (uses.empty()) {
        for (Index i = 0; i < function.size(); ++i) uses.emplace_back(i, i);
        for (const Index user : function.all()) {
            for (const Ref arg : function.args(user)) {
                if (!arg.is_local()) continue;
                auto& [first, last] = uses[arg.index()];
                first = std::min(first, user);
                last = std::max(last, user);
            }
        }
    }
    const Index end = function.end_of(loop);
    const auto [entry, is_new] = frame_->escaping.try_emplace(end);
    const Index after = function.phis(end).last;
    for (Index i = loop; is_new && i < end; ++i) {
        if (uses[i].first < loop || uses[i].second >= after) entry->second.push_back(i);
    }
}

/// Those that go round again are left waiting at the loop's head.
void Interpreter::run_turn(Index index) {
    const ir::Function& function = *frame_->function;
    const Index next = function[index].link;
    const Index repeat = function[next].link - 1;
    run_range(function.region(index));
    resume(next);
    run_range({function.phis(next).last, repeat});
    if (flow_.guard == kFalse) return;
    Term again = decided_by(cells(function.args(repeat)[0])[0]);
    if (function.is_negated(repeat)) again = terms_.invert(again);
    leave(repeat + 1, function.edge(repeat), terms_.both(flow_.guard, terms_.invert(again)));
    leave(index, 1, terms_.both(flow_.guard, again));
}

void Interpreter::unroll(Index index) {
    constexpr unsigned kMostTurns = 4096;
    constexpr int kConflicts = 1000;
    const Index location = location_;
    Term before = flow_.guard;
    unsigned open_turns = 0;
    for (unsigned turn = 0; resume(index), flow_.guard != kFalse; ++turn) {
        location_ = location;
        if (turn == kMostTurns) unsupported("it takes too many turns of the loop");
        if (reading_.unrolling != Unrolling::Counted && std::exchange(before, flow_.guard) != flow_.guard) {
            const Term has_ended = terms_.invert(flow_.guard);
            if (++open_turns > reading_.turns) {
                if (reading_.unrolling == Unrolling::Feasible) unsupported("nothing bounds the loop");
                out_.bounds.push_back(has_ended);
                return;
            }
            Model model;
            const TermList assumptions =
                reading_.is_second ? reading_.assumptions : assumptions_of(terms_, out_);
            if (reading_.unrolling == Unrolling::Feasible &&
                search(terms_, has_ended, assumptions, kConflicts, model) == Answer::Holds)
                return;
        }
        run_turn(index);
    }
}

/// Runs one turn, with unknowns for all that `changes` lists. If the turn changes more, it adds that.
void Interpreter::summarize(Index index, Changes& changes, const Flow& entry, bool& has_grown) {
    const auto slots_of = [](Flow& flow) {
        std::vector<Term*> slots;
        const auto add = [&](Cells& cells) {
            for (Cell& cell : cells) slots.insert(slots.end(), {&cell.value, &cell.undefined});
        };
        add(flow.locals);
        for (Value& each : flow.carried) add(each.cells);
        return slots;
    };
    const std::size_t number = out_.loops.size();
    Loop loop{entry.guard, kFalse, out_.premise, kTrue, {}, depth_, {}, place()};
    out_.loops.emplace_back();
    Flow start = entry;
    const std::vector<Term*> first = slots_of(start);
    for (const std::size_t slot : changes.slots) {
        const std::string name = (reading_.is_second ? "second loop " : "loop ") + std::to_string(number) +
                                 '.' + std::to_string(slot);
        const Term unknown = terms_.unknown(name, terms_.width(*first[slot]));
        loop.variables.push_back({unknown, std::exchange(*first[slot], unknown), unknown});
    }
    adopt(index, start);
    const bool has_effects = changes.spaces != 0 || changes.has_events;
    if (has_effects) loop.first_event = add_event("a loop", {}, changes.spaces, changes.spaces);
    const std::size_t writes = out_.writes.size();
    const std::size_t events = out_.events.size();
    ++depth_;
    run_turn(index);
    --depth_;

    const Changes before = changes;
    for (const Write& write : std::span(out_.writes).subspan(writes)) changes.spaces |= write.spaces;
    changes.has_events |= out_.events.size() != events;
    Flow again = std::exchange(frame_->waiting[index], {});
    if (again.guard != kFalse) {
        for (std::size_t i = 0; i < again.carried.size(); ++i) {
            if (again.carried[i].target != start.carried[i].target)
                unsupported("a loop moves a pointer to another variable");
        }
        const std::vector<Term*> next = slots_of(again);
        auto variable = loop.variables.begin();
        for (const std::size_t slot : before.slots) (variable++)->next = *next[slot];
        terms_.budget.spend(next.size() / 64);
        for (std::size_t slot = 0; slot < next.size(); ++slot) {
            if (*next[slot] != *first[slot]) changes.slots.insert(slot);
        }
    }
    has_grown = changes.slots.size() != before.slots.size() || changes.spaces != before.spaces ||
                changes.has_events != before.has_events;

    flow_.guard = entry.guard;
    if (has_effects) add_event("the end of a loop's turn", {}, changes.spaces, 0);
    loop.repeats = again.guard;
    loop.later_premise = out_.premise;
    out_.loops[number] = std::move(loop);
    // What follows is about the last turn. The premise says so, which keeps the guards as they were.
    out_.premise = terms_.both(out_.premise, terms_.invert(again.guard));
    if (Flow& exit = frame_->waiting[frame_->function->end_of(index)]; exit.guard != kFalse)
        exit.guard = terms_.either(exit.guard, again.guard);
}

bool Interpreter::is_counted(const Loop& loop) {
    std::vector<Loop::Variable> counters;
    std::ranges::copy_if(loop.variables, std::back_inserter(counters),
                         [&](const Loop::Variable& each) { return terms_.known(each.first).has_value(); });
    TermList roots{loop.repeats};
    TermList cone;
    const auto matters = [&](const Loop::Variable& each) {
        return std::ranges::binary_search(cone, each.unknown);
    };
    for (std::size_t count = 0; count != roots.size();) {
        count = roots.size();
        cone = terms_.cone(roots);
        roots.resize(1);
        for (const Loop::Variable& each : counters) {
            if (matters(each)) roots.push_back(each.next);
        }
    }
    std::erase_if(counters, std::not_fn(matters));
    for (unsigned turn = 0; turn <= reading_.turns; ++turn) {
        Substitution at_turn(terms_, false);
        for (const Loop::Variable& each : counters) at_turn.replace(each.unknown, each.first);
        const Term repeats = at_turn(loop.repeats);
        if (repeats == kFalse || counters.empty()) return repeats == kFalse;
        for (Loop::Variable& each : counters) each.first = at_turn(each.next);
        std::erase_if(counters, [&](const Loop::Variable& each) { return !terms_.known(each.first); });
    }
    return false;
}

void Interpreter::run_loop(Index index) {
    find_escaping(index);
    leave(index, 0, flow_.guard);
    if (reading_.unrolling != Unrolling::Counted) return unroll(index);
    const Flow entry = std::exchange(frame_->waiting[index], {});
    const Flow returned = frame_->returned;
    const std::array sizes{out_.writes.size(), out_.events.size(), out_.loops.size(), out_.faults.size(),
                           out_.accesses.size()};
    const Term premise = out_.premise;
    const Index location = location_;
    Changes& changes = changes_[scramble(scramble(frame_->path, index), entry.locals.size())];
    for (bool has_grown = true; has_grown;) {
        summarize(index, changes, entry, has_grown);
        if (!has_grown && !is_counted(out_.loops[sizes[2]])) return;
        out_.writes.resize(sizes[0]);
        out_.events.resize(sizes[1]);
        out_.loops.resize(sizes[2]);
        out_.faults.resize(sizes[3]);
        out_.accesses.resize(sizes[4]);
        out_.premise = premise;
        location_ = location;
        frame_->returned = returned;
        frame_->waiting.erase(frame_->function->end_of(index));
    }
    frame_->waiting[index] = entry;
    unroll(index);
}

/// Instructions that end a path. Returns whether it is one.
bool Interpreter::run_exit(Index index) {
    const ir::Function& function = *frame_->function;
    const ir::Inst& inst = function[index];
    if (!ir::traits(inst.op).is_terminator) return false;
    switch (inst.op) {
    case Op::Jump: leave(inst.link, function.edge(index), flow_.guard); break;
    case Op::ReturnValue: flow_.carried = {value(function.args(index)[0])}; [[fallthrough]];
    case Op::Return: merge(frame_->returned, std::exchange(flow_, {})); break;
    case Op::Unreachable: fault(kTrue, true, "it reaches OpUnreachable"); break;
    case Op::Kill:
    case Op::TerminateInvocation: break;
    default: unmodelled(inst.op, {}, function.args(index), ir::Effect::Writes, "");
    }
    flow_.guard = kFalse;
    return true;
}

void Interpreter::run_range(ir::Range range) {
    const ir::Function& function = *frame_->function;
    for (Index index = range.first; index < range.last && flow_.guard != kFalse;
         index = function.next(index)) {
        terms_.budget.spend(1);
        location_ = function[index].location;
        switch (function[index].op) {
        case Op::If: run_if(index); break;
        case Op::Loop: run_loop(index); break;
        case Op::Switch: run_switch(index); break;
        default:
            if (!run_exit(index)) frame_->values[index] = run_instruction(index);
            continue;
        }
        resume(function.end_of(index));
    }
}

Interpreter::Value Interpreter::call(Ref callee, std::vector<Value> arguments, std::uint64_t path) {
    const ir::Function& function = module_.function(callee);
    if (function.is_import) unsupported("it calls a function that has no body");
    Frame frame{&function, path, std::vector<Value>(function.size())};
    std::ranges::move(arguments, frame.values.begin() + 1);
    Frame* const caller = std::exchange(frame_, &frame);
    const std::size_t locals = flow_.locals.size();
    for (const Index index : function.all()) {
        if (function[index].op != Op::Variable) continue;
        frame.values[index].target = {Target::Kind::Local, static_cast<Index>(flow_.locals.size())};
        const std::vector<unsigned>& all = widths(module_.type(function[index].type).element);
        for (std::size_t i = 0; i < all.size(); ++i)
            flow_.locals.push_back(i > 0 && all[i] == all[i - 1] ? Cell{flow_.locals.back()}
                                                                 : undefined(terms_, all[i]));
    }
    run_range({function.parameters().last, function.size()});
    frame_ = caller;
    flow_ = std::move(frame.returned);
    flow_.locals.resize(locals);
    std::vector<Value> result = std::exchange(flow_.carried, {});
    return result.empty() ? Value{} : std::move(result[0]);
}

Behaviour Interpreter::run(const ir::EntryPoint& entry) {
    flow_.guard = kTrue;
    read_modes(entry);
    for (Index i = 0; i < module_.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        if (module_.op(ref) != Op::Variable) continue;
        const spirv::StorageClass storage = type(ref).storage;
        const bool is_port = storage == spirv::StorageClass::Input || storage == spirv::StorageClass::Output;
        if (!is_port || std::ranges::count(entry.interface, ref) != 0) declare_variable(ref);
    }
    call(entry.function, {}, 0);
    out_.ends = flow_.guard;
    for (const Ref variable : entry.interface) {
        if (type(variable).storage != spirv::StorageClass::Output) continue;
        const Ref held = type(variable).element;
        const std::string name = "the output " + decorations_of(variable) + describe(held);
        out_.state.insert(name);
        if (value(variable).target.kind == Target::Kind::Local && out_.ends != kFalse)
            out_.outputs[name] = load(value(variable), held);
    }
    return std::move(out_);
}

}  // namespace whittle::prove
