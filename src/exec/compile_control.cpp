// Control flow as masks. Lanes that take a jump wait in the mask of its target; each marker goes on with the
// lanes that wait there, and skips its region if there are none.
#include "exec/compiler.hpp"
#include "ir/ops.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::exec {
namespace {

/// Moves the lanes in which `holds` is not `stays`. Returns whether any went, and whether any stayed.
WHITTLE_OVER_LANES std::array<std::uint32_t, 2> split(std::uint32_t* __restrict active,
                                                      std::uint32_t* __restrict waiting,
                                                      const std::uint32_t* __restrict holds,
                                                      std::uint32_t stays, Index lanes) {
    std::uint32_t went = 0;
    std::uint32_t stayed = 0;
    for (Index i = 0; i < lanes; ++i) {
        const std::uint32_t leaves = active[i] & (0 - (holds[i] ^ stays));
        waiting[i] |= leaves;
        active[i] &= ~leaves;
        went |= leaves;
        stayed |= active[i];
    }
    return {went, stayed};
}

/// Returns whether `to` has any lane then.
WHITTLE_OVER_LANES bool move_lanes(std::uint32_t* __restrict to, std::uint32_t* __restrict from,
                                   Index lanes) {
    std::uint32_t any = 0;
    for (Index i = 0; i < lanes; ++i) {
        any |= to[i] |= from[i];
        from[i] = 0;
    }
    return any != 0;
}

}  // namespace

Index Compiler::new_mask() { return code_.masks.emplace_back(fresh(TypeKind::Int, 32).slot); }

Index Compiler::mask_of(Index marker) {
    const auto found = masks_.find(marker);
    return found != masks_.end() ? found->second : masks_[marker] = new_mask();
}

void Compiler::locate(Index index) {
    const auto [name, line] = shapes_.decorations.place((*function_)[index].location);
    Site site{(*function_)[index].op, 0, line, stretch_};
    if (line != 0) {
        site.file =
            static_cast<Index>(std::find(code_.files.begin(), code_.files.end(), name) - code_.files.begin());
        if (site.file == code_.files.size()) code_.files.push_back(name);
    }
    site_ = static_cast<Index>(code_.sites.size());
    code_.sites.push_back(site);
    args_ = function_->args(index);
}

/// The active lanes in which `tested` is `when` go to wait in `mask`.
void Compiler::divert(Ref tested, bool when, Index mask, bool is_covered) {
    const Cell condition = cells(tested)[0];
    const std::optional<std::uint64_t> fixed = known(tested);
    if (!fixed || (*fixed != 0) == when) lead_to(stretch_of(mask));
    if (fixed && (*fixed != 0) == when) stretch_ = new_stretch();
    const Index branch = code_.branches;
    code_.branches += is_covered ? 2 : 0;
    emit([=](Machine& machine) {
        machine.require_defined(condition);
        const std::array<std::uint32_t, 2> any = split(
            machine.mask(), machine.reg(mask), machine.reg(condition.slot), when ? 0 : 1, machine.lanes);
        for (Index way = 0; way < 2 && is_covered; ++way) {
            if (any[way] != 0) machine.outcome.branches[branch + way] = true;
        }
    });
}

void Compiler::leave_to(Index mask) {
    lead_to(stretch_of(mask));
    stretch_ = new_stretch();
    emit([mask](Machine& machine) { move_lanes(machine.reg(mask), machine.mask(), machine.lanes); });
}

/// Adds the lanes that wait in `mask`. If none is active then, it skips to where `land` is next called for
/// it.
void Compiler::resume(Index mask) {
    stored_.clear();
    lead_to(stretch_of(mask));
    stretch_ = stretch_of(mask);
    emit([mask, stretch = stretch_, skip = skips_.emplace_back(std::make_shared<Index>())](Machine& machine) {
        if (move_lanes(machine.mask(), machine.reg(mask), machine.lanes)) {
            machine.outcome.reached[stretch] = true;
        } else {
            machine.next_step = *skip;
        }
    });
}

void Compiler::land(std::size_t first_skip) {
    for (std::size_t i = first_skip; i < skips_.size(); ++i)
        *skips_[i] = static_cast<Index>(code_.steps.size());
    skips_.resize(first_skip);
}

void Compiler::pass_phis(Index marker, Index edge) {
    Cells to;
    Cells from;
    for (const Index phi : function_->phis(marker)) {
        Value& own = frame_->values[phi];
        if (own.cells.empty()) {
            own.cells = fresh((*function_)[phi].type);
            own.space = space_of((*function_)[phi].type);
        }
        to.insert(to.end(), own.cells.begin(), own.cells.end());
        for (const Cell cell : cells(function_->args(phi)[edge])) from.push_back(cell);
    }
    // A loop's phis can read each other.
    if ((*function_)[marker].op == Op::Loop && edge == 1) {
        Cells between = from;
        for (Cell& cell : between) cell = fresh(cell.kind, cell.width);
        copy(between, from);
        from = between;
    }
    copy(to, from);
}

void Compiler::compile_if(Index index) {
    const Index other = (*function_)[index].link;
    // The && of an ASSUME goes one way on every input that counts.
    divert(args_[0], function_->is_negated(index), mask_of(other),
           !assumed_.contains(function_->end_of(index) + 1));
    for (const Index arm : {index, other}) {
        const std::size_t skips = skips_.size();
        resume(mask_of(arm));
        compile_range(function_->region(arm));
        land(skips);
    }
}

void Compiler::compile_loop(Index index) {
    const Index next = (*function_)[index].link;
    const Index end = (*function_)[next].link;
    pass_phis(index, 0);
    const auto top = static_cast<Index>(code_.steps.size());
    const std::size_t skips = skips_.size();
    compile_range(function_->region(index));
    land(skips);
    if (function_->edges(next) == 0) return;
    resume(mask_of(next));
    compile_range({function_->phis(next).last, end - 1});
    locate(end - 1);
    probe(end - 1);
    if (view_->can_exit(end - 1)) {
        pass_phis(end, function_->edge(end - 1));
        divert(args_[0], function_->is_negated(end - 1), mask_of(end));
    }
    pass_phis(index, 1);
    emit([top](Machine& machine) {
        if (machine.any_active()) machine.next_step = top;
    });
    land(skips);
}

void Compiler::compile_switch(Index index) {
    const Index end = function_->end_of(index);
    const Cell selector = arg(0)[0];
    std::map<std::uint64_t, std::pair<Index, Index>> targets;  // the mask and the branch
    std::pair<Index, Index> fallback;
    for (Index one = index + 1; one != end; one = (*function_)[one].link) {
        pass_phis(one, 0);
        const std::pair target{mask_of(one), code_.branches++};
        if (function_->args(one)[0] == Ref::literal(1)) fallback = target;
        for (const Ref label : function_->args(one).subspan(1)) {
            targets[module_.global(label).bits] = target;
        }
    }
    const std::optional<std::uint64_t> fixed = known(function_->args(index)[0]);
    for (const auto& [label, target] : targets) {
        if (fixed.value_or(label) == label) lead_to(stretch_of(target.first));
    }
    if (!fixed || !targets.contains(*fixed)) lead_to(stretch_of(fallback.first));
    stretch_ = new_stretch();
    emit([=](Machine& machine) {
        machine.require_defined(selector);
        machine.for_active([&](Index lane) {
            const auto found = targets.find(machine.get(selector, lane));
            const auto [mask, branch] = found != targets.end() ? found->second : fallback;
            machine.reg(mask)[lane] = ~0U;
            machine.mask()[lane] = 0;
            machine.outcome.branches[branch] = true;
        });
    });
    for (Index one = index + 1; one != end; one = (*function_)[one].link) {
        const std::size_t skips = skips_.size();
        resume(mask_of(one));
        compile_range(function_->region(one));
        land(skips);
    }
}

Compiler::Frame& Compiler::frame_of(Ref function_ref) {
    Frame& frame = frames_[module_.global(function_ref).bits];
    if (frame.is_wanted) return frame;
    const ir::Function& function = module_.function(function_ref);
    if (function.is_import) throw Unsupported("it calls a function that has no body");
    frame.is_wanted = true;
    wanted_.push_back(function_ref);
    frame.values.resize(function.size());
    frame.result = fresh(module_.global(function_ref).inst.type);
    frame.returned = new_mask();
    frame.first_stretch = new_stretch();
    for (const Index parameter : function.parameters()) {
        frame.values[parameter].cells = fresh(function[parameter].type);
        frame.values[parameter].space = space_of(function[parameter].type);
    }
    return frame;
}

Cells Compiler::call(Ref function, const std::vector<Cells>& arguments) {
    const Frame& callee = frame_of(function);
    for (std::size_t i = 0; i < arguments.size(); ++i) copy(callee.values[i + 1].cells, arguments[i]);
    stored_.clear();
    // The callee may not be compiled yet.
    lead_to(callee.first_stretch);
    emit([first = callee.first_step, stretch = callee.first_stretch](Machine& machine) {
        machine.outcome.reached[stretch] = true;
        machine.returns.push_back(machine.next_step);
        machine.next_step = *first;
    });
    Cells result = fresh(module_.global(function).inst.type);
    copy(result, callee.result);
    return result;
}

void Compiler::compile_call(Index index) {
    std::vector<Cells> arguments;
    for (Index i = 1; i < args_.size(); ++i) arguments.push_back(arg(i));
    frame_->values[index].cells = call(args_[0], arguments);
}

void Compiler::when(Cell condition, const std::function<void()>& body) {
    const Index others = new_mask();
    const auto after = std::make_shared<Index>();
    emit([=](Machine& machine) {
        machine.require_defined(condition);
        if (split(machine.mask(), machine.reg(others), machine.reg(condition.slot), 1, machine.lanes)[1] == 0)
            machine.next_step = *after;
    });
    body();
    stored_.clear();
    *after = static_cast<Index>(code_.steps.size());
    emit([others](Machine& machine) { move_lanes(machine.mask(), machine.reg(others), machine.lanes); });
}

/// Instructions that end an invocation, or its function. Returns whether `op` is one.
bool Compiler::compile_exit(Op op) {
    switch (op) {
    case Op::ReturnValue: copy(frame_->result, arg(0)); [[fallthrough]];
    case Op::Return: leave_to(frame_->returned); return true;
    case Op::Kill:
    case Op::TerminateInvocation:
    case Op::DemoteToHelperInvocation:
        code_.discards = true;
        emit([op](Machine& machine) {
            machine.for_active([&](Index lane) {
                machine.endings[lane] = Ending::Discarded;
                if (op != Op::DemoteToHelperInvocation) machine.mask()[lane] = 0;
            });
            for (const auto& [port, cell] : machine.code.system_values) {
                if (port.built_in == spirv::BuiltIn::HelperInvocation) machine.fill(cell, 1, 0);
            }
        });
        if (op != Op::DemoteToHelperInvocation) stretch_ = new_stretch();
        return true;
    case Op::Unreachable:
        emit([](Machine& machine) {
            machine.for_active([&](Index lane) { machine.fault(FaultKind::Unreachable, lane); });
        });
        stretch_ = new_stretch();
        return true;
    case Op::AssumeTrueKHR:
        emit([holds = arg(0)[0]](Machine& machine) {
            machine.require_defined(holds);
            machine.for_active([&](Index lane) {
                const bool is_met = machine.get(holds, lane) != 0;
                if (!is_met) machine.fault(FaultKind::BrokenAssumption, lane);
                Trace* trace = machine.options.trace;
                if (trace == nullptr || trace->lane != lane) return;
                if (is_met) trace->since_assumption = trace->comparisons.size();
                trace->broke_assumption = !is_met;
            });
        });
        return true;
    default: return false;
    }
}

void Compiler::compile_instruction(Index index) {
    const ir::Inst& inst = (*function_)[index];
    Value& result = frame_->values[index];
    result.space = space_of(inst.type);
    switch (inst.op) {
    case Op::Variable:
        result.slot = code_.slots;
        return emit([own = fresh(module_.type(inst.type).element)](Machine& machine) {
            for (const Cell cell : own) machine.fill(cell, 0, machine.poison_here());
        });
    case Op::CopyObject: result = Value(value(args_[0])); return;
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain: result = compile_chain(inst.op); return;
    case Op::GlslInterpolateAtCentroid:
    case Op::GlslInterpolateAtSample:
    case Op::GlslInterpolateAtOffset: result.cells = compile_interpolation(inst.op); return;
    case Op::Load: result.cells = load(args_[0]); return;
    case Op::Store: return store(args_[0], arg(1));
    case Op::CopyMemory: return store(args_[0], load(args_[1]));
    case Op::ArrayLength: result.cells = compile_array_length(); return;
    case Op::FunctionCall: return compile_call(index);
    case Op::ExtInst:
        // One with no result is not semantic.
        if (module_.type(inst.type).kind != TypeKind::Void) result.cells = compile_trinary();
        return;
    default: break;
    }
    if (compile_exit(inst.op)) return;
    if (std::string_view(spirv::info(inst.op).name) == "RawAccessChainNV") {
        result = compile_raw_chain();
        return;
    }
    if (std::string_view(spirv::info(inst.op).name).starts_with("Atomic")) {
        result.cells = compile_atomic(inst.op, inst.type);
        return;
    }
    for (const auto family :
         {&Compiler::compile_value, &Compiler::compile_formula, &Compiler::compile_image,
          &Compiler::compile_group, &Compiler::compile_stage, &Compiler::compile_matrix}) {
        if (std::optional<Cells> made = (this->*family)(inst.op, inst.type)) {
            result.cells = std::move(*made);
            return;
        }
    }
    unsupported(inst.op);
}

void Compiler::compile_range(ir::Range range) {
    for (Index index = range.first; index < range.last; index = function_->next(index)) {
        const ir::Inst& inst = (*function_)[index];
        locate(index);
        probe(index);
        if (inst.effect == ir::Effect::Control || inst.op == Op::FunctionCall) stored_.clear();
        switch (inst.op) {
        case Op::If: compile_if(index); break;
        case Op::Loop: compile_loop(index); break;
        case Op::Switch: compile_switch(index); break;
        case Op::Jump:
            pass_phis(inst.link, function_->edge(index));
            leave_to(mask_of(inst.link));
            continue;
        default:
            code_.probe == Probe::Rounding ? compile_with_leeway(index) : compile_instruction(index);
            continue;
        }
        resume(mask_of(function_->end_of(index)));
    }
}

void Compiler::compile_function(const ir::Function& function) {
    function_ = &function;
    frame_ = &frames_[module_.global(function.self).bits];
    view_.emplace(module_, function);
    masks_.clear();
    stretch_ = frame_->first_stretch;
    if (code_.probe == Probe::Comparisons) find_assumed();
    stored_.clear();
    *frame_->first_step = static_cast<Index>(code_.steps.size());
    compile_range({function.parameters().last, function.size()});
    land(0);
    resume(frame_->returned);
    land(0);
    emit([](Machine& machine) {
        machine.next_step = machine.returns.back();
        machine.returns.pop_back();
    });
}

}  // namespace whittle::exec
