#include "analysis/uniformity.hpp"

#include "analysis/calls.hpp"
#include "ir/ops.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;
using enum Uniformity;

namespace {

/// Each round carries a level across one more back edge. Past this, all is taken to differ.
constexpr int kMostRounds = 32;

Uniformity of_input(std::optional<spirv::BuiltIn> built_in) {
    using spirv::BuiltIn;
    switch (built_in.value_or(BuiltIn::Position)) {
    case BuiltIn::NumWorkgroups:
    case BuiltIn::WorkgroupSize:
    case BuiltIn::BaseVertex:
    case BuiltIn::BaseInstance: return Job;
    case BuiltIn::NumSubgroups:
    case BuiltIn::WorkgroupId: return Workgroup;
    case BuiltIn::SubgroupSize:
    case BuiltIn::SubgroupId: return Subgroup;
    default: return Lane;
    }
}

bool is_same_in_subgroup(Op op) {
    return op == Op::GroupNonUniformBroadcastFirst || op == Op::GroupNonUniformBroadcast ||
           op == Op::GroupNonUniformBallot || op == Op::GroupNonUniformAll || op == Op::GroupNonUniformAny ||
           op == Op::GroupNonUniformAllEqual;
}

}  // namespace

Uniformities::Uniformities(const View& view, const Decorations& decorations, CallFacts* facts)
    : view_(view),
      function_(view.function()),
      decorations_(decorations),
      facts_(facts),
      levels_(function_.size()),
      parents_(function_.size()),
      ends_(function_.size()) {
    find_scopes();
    for (int round = 0; round < kMostRounds; ++round) {
        visit_all();
        if (!has_changed_) return;
    }
    std::ranges::fill(levels_, Lane);
}

/// A value is used after it is computed. So only a construct, a variable, a function or a loop's phi that has
/// changed calls for another round.
void Uniformities::visit_all() {
    has_changed_ = false;
    for (const Index index : function_.all()) {
        const Inst& inst = function_[index];
        if (levels_[index] == Lane && inst.effect <= Effect::Partial && inst.op != Op::ImageTexelPointer)
            continue;
        const bool is_plain =
            inst.effect == Effect::Pure && traits(inst.op).is_lanewise && inst.op != Op::Select;
        const Uniformity level = is_plain ? of_operands(index) : visit(index);
        levels_[index] = std::max(levels_[index], level);
    }
    for (Index loop = 1; loop < function_.size() && function_.has(Op::Loop) && !has_changed_; ++loop) {
        for (const Index phi : function_[loop].op == Op::Loop ? function_.phis(loop) : Range{})
            has_changed_ |= visit(phi) > levels_[phi];
    }
}

void Uniformities::find_scopes() {
    Index open = 0;
    for (const Index index : function_.all()) {
        const Op op = function_[index].op;
        parents_[index] = open;
        if (opens_construct(op)) ends_[open = index] = function_.end_of(index);
        if (op == Op::End) open = parents_[open];
        if (!function_.has(Op::Variable) || view_.is_access_chain(Ref::local(index)) ||
            (traits(op).is_lanewise && op != Op::Select))
            continue;
        for (const Ref operand : function_.args(index)) {
            if (!operand.is_local() || view_.type(operand).kind != TypeKind::Pointer) continue;
            const Ref root = view_.root(operand);
            if (!root.is_local()) continue;
            Variable& variable = variables_[root.index()];
            if (variable.accesses++ == 0 && view_.op(root) == Op::Variable) variable.scope = parents_[index];
            while (!contains(variable.scope, index)) variable.scope = parents_[variable.scope];
            variable.writes += op == Op::Load                                                         ? 0
                               : op == Op::Store && root == operand && view_.op(root) == Op::Variable ? 1
                                                                                                      : 2;
        }
    }
}

CallFacts::Callee& Uniformities::own_facts() const {
    return facts_->functions[view_.module().global(function_.self).bits];
}

void Uniformities::raise(Uniformity& level, Uniformity to) {
    has_changed_ |= to > level;
    level = std::max(level, to);
}

void Uniformities::share(Uniformity& level, Uniformity to) {
    facts_->has_changed |= to > level;
    raise(level, to);
}

Uniformity Uniformities::between(Index index, Index scope, bool loops_only) const {
    Uniformity level = Job;
    for (Index at = parents_[index]; at != scope && at != 0; at = parents_[at]) {
        if (!loops_only || function_[at].op == Op::Loop) level = std::max(level, levels_[at]);
    }
    return level;
}

Uniformity Uniformities::control(Index index) const { return std::max(between(index, 0), returns_); }

Uniformity Uniformities::of(Ref value, Index user) const {
    if (!value.is_local()) return Job;
    Uniformity level = levels_[value.index()];
    for (Index at = parents_[value.index()]; !contains(at, user); at = parents_[at]) {
        if (function_[at].op == Op::Loop) level = std::max(level, levels_[at]);
    }
    return level;
}

Uniformity Uniformities::of_operands(Index index) const {
    Uniformity level = Job;
    for (const Ref operand : function_.args(index)) {
        if (!operand.is_local()) continue;
        const bool is_near = parents_[operand.index()] == parents_[index];
        level = std::max(level, is_near ? levels_[operand.index()] : of(operand, index));
    }
    return level;
}

Uniformity Uniformities::contents(Ref pointer) const {
    const Ref root = view_.root(pointer);
    const StorageClass storage = view_.type(root).storage;
    if (view_.op(root) == Op::FunctionParameter && facts_ != nullptr)
        return own_facts().parameters[root.index() - 1].level;
    if (view_.op(root) != Op::Variable) return Lane;
    if (root.is_local()) return variables_.at(root.index()).level;
    if (storage == StorageClass::Input) return of_input(decorations_.built_in(root));
    if (is_read_only(view_, root) && storage != StorageClass::ShaderRecordBufferKHR) return Job;
    if (storage == StorageClass::Private && facts_ != nullptr) return facts_->privates[root.bits()];
    if (storage == StorageClass::Workgroup) return Workgroup;
    const bool is_buffer = storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform;
    return is_buffer && decorations_.is_non_writable(root) ? Job : Lane;
}

void Uniformities::write(Ref pointer, Uniformity level, Index index) {
    const Ref root = view_.root(pointer);
    level = std::max(level, of(pointer, index));
    if (root.is_local() && view_.op(root) == Op::Variable) {
        // With one store, whoever reads the variable has come that way.
        Variable& variable = variables_[root.index()];
        return raise(variable.level, std::max(level, between(index, variable.scope, variable.writes == 1)));
    }
    if (facts_ == nullptr) return;
    level = std::max(level, control(index));
    if (view_.op(root) == Op::FunctionParameter) {
        CallFacts::Parameter& parameter = own_facts().parameters[root.index() - 1];
        facts_->has_changed |= !parameter.is_written;
        parameter.is_written = true;
        share(parameter.level, level);
    } else if (view_.type(root).storage == StorageClass::Private) {
        share(facts_->privates[root.bits()], std::max(level, own_facts().control));
    }
}

Uniformity Uniformities::call(Index index) {
    const RefSpan args = function_.args(index);
    CallFacts::Callee& callee = facts_->functions[callee_of(view_.module(), function_, index)];
    share(callee.control, std::max(control(index), own_facts().control));
    for (Index i = 1; i < args.size() && i <= callee.parameters.size(); ++i) {
        CallFacts::Parameter& parameter = callee.parameters[i - 1];
        const bool is_pointer = view_.type(args[i]).kind == TypeKind::Pointer;
        share(parameter.level, std::max(of(args[i], index), is_pointer ? contents(args[i]) : Job));
        if (parameter.is_written) write(args[i], parameter.level, index);
    }
    return callee.result;
}

Uniformity Uniformities::visit(Index index) {
    const Inst& inst = function_[index];
    const RefSpan args = function_.args(index);
    switch (inst.op) {
    case Op::FunctionParameter:
        if (facts_ == nullptr) return Lane;
        return view_.module().type(inst.type).kind == TypeKind::Pointer
                   ? Job
                   : own_facts().parameters[index - 1].level;
    case Op::Phi: {
        Index marker = index;
        while (function_[marker].op == Op::Phi) --marker;
        // Whoever is still in a loop is in the same round.
        return std::max(of_operands(index),
                        function_[marker].op == Op::Loop ? Job : levels_[parents_[marker]]);
    }
    case Op::Repeat:
    case Op::Jump: {
        const Index construct = parents_[inst.link];
        raise(levels_[construct], std::max(of_operands(index), between(index, construct)));
        return of_operands(index);
    }
    case Op::Return:
    case Op::ReturnValue:
    case Op::Kill:
    case Op::TerminateInvocation:
        raise(returns_, between(index, 0));
        if (facts_ != nullptr) share(own_facts().result, std::max(of_operands(index), returns_));
        return of_operands(index);
    case Op::Load:
        return inst.effect == Effect::Writes ? Lane : std::max(of_operands(index), contents(args[0]));
    case Op::Store: write(args[0], of_operands(index), index); return of_operands(index);
    case Op::FunctionCall:
        if (facts_ != nullptr) return call(index);
        break;
    default:
        if (inst.effect == Effect::Control || view_.is_access_chain(Ref::local(index)))
            return of_operands(index);
        break;
    }
    bool has_pointer = false;
    for (const Ref operand : args) {
        if (operand.is_literal() || view_.type(operand).kind != TypeKind::Pointer) continue;
        has_pointer = inst.op != Op::ArrayLength && inst.op != Op::CopyObject;
        if (has_pointer) write(operand, Lane, index);
    }
    if (is_same_in_subgroup(inst.op)) return Subgroup;
    return has_pointer || inst.effect >= Effect::Reads ? Lane : of_operands(index);
}

std::vector<Uniformities> find_uniformities(Module& module, const Decorations& decorations) {
    CallFacts facts;
    for (const Function& function : module.functions)
        facts.functions.push_back({std::vector<CallFacts::Parameter>(function.parameters().size())});
    std::vector<Uniformities> result;
    do {
        facts.has_changed = false;
        result.clear();
        for (const Function& function : module.functions)
            result.emplace_back(View(module, function), decorations, &facts);
    } while (facts.has_changed);
    return result;
}

}  // namespace whittle::analysis
