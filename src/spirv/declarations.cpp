#include "spirv/declarations.hpp"

#include "spirv/evaluate.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace whittle::spirv {
namespace {

/// Groups applied to groups would otherwise double a small module's decorations with each instruction.
constexpr std::size_t kMaxCopiedFromGroups = 1U << 22;

}  // namespace

Declarations::Declarations(const Binary& binary) {
    for (const Instruction inst : binary) {
        if (inst.offset == kHeaderWords) first_ = inst;
        if (inst.op == Op::Function) break;
        annotate(inst);
        if (info(inst.op).has_result) define(inst);
    }
}

void Declarations::annotate(const Instruction& inst) {
    switch (inst.op) {
    case Op::EntryPoint: entry_points.push_back(inst); break;
    case Op::ExecutionMode:
    case Op::ExecutionModeId: modes[inst.word(1)].push_back(inst); break;
    case Op::Name: names_[Subject{inst.word(1)}.key()] = inst.string(2); break;
    case Op::MemberName: names_[Subject{inst.word(1), inst.word(2)}.key()] = inst.string(3); break;
    case Op::Decorate:
    case Op::DecorateString: decorations_[Subject{inst.word(1)}.key()].push_back({inst, 2}); break;
    case Op::MemberDecorate:
    case Op::MemberDecorateString:
        decorations_[Subject{inst.word(1), inst.word(2)}.key()].push_back({inst, 3});
        break;
    case Op::GroupDecorate:
    case Op::GroupMemberDecorate: apply_group(inst); break;
    default: break;
    }
}

void Declarations::apply_group(const Instruction& inst) {
    const std::span<const Decorated> found = decorations({inst.word(1)});
    const std::vector<Decorated> group(found.begin(), found.end());
    const bool members = inst.op == Op::GroupMemberDecorate;
    copied_from_groups_ += group.size() * inst.words.size();
    if (copied_from_groups_ > kMaxCopiedFromGroups) inst.fail("applies too many decorations");
    for (std::size_t i = 2; i < inst.words.size(); i += members ? 2 : 1) {
        auto& list = decorations_[Subject{inst.word(i), members ? inst.word(i + 1) : Subject::kWhole}.key()];
        list.insert(list.end(), group.begin(), group.end());
    }
}

void Declarations::define(const Instruction& inst) {
    const std::uint32_t id = inst.word(info(inst.op).has_type ? 2 : 1);
    if (!definitions_.emplace(id, inst).second) inst.fail("defines %" + std::to_string(id) + " again");
    // By name, since older grammars lack the instruction.
    if (inst.op == Op::Variable || std::string_view(info(inst.op).name) == "UntypedVariableKHR") {
        variables.push_back(inst);
    }
    if (info(inst.op).group != OpClass::ConstantCreation || !info(inst.op).has_type) return;
    if (has({id}, Decoration::SpecId)) spec_constants.push_back(inst);
    if (is({id}, BuiltIn::WorkgroupSize)) workgroup_size = inst;
    if (const auto bits = evaluate(inst)) values_[id] = *bits & ~std::uint64_t{0} >> (64 - width(inst));
}

std::uint32_t Declarations::width(const Instruction& constant) const {
    const Instruction& type = definition(constant.word(1), constant);
    return type.op == Op::TypeInt || type.op == Op::TypeFloat ? std::clamp(type.word(2), 1U, 64U) : 1;
}

std::optional<std::uint64_t> Declarations::evaluate(const Instruction& inst) const {
    switch (inst.op) {
    case Op::ConstantTrue:
    case Op::SpecConstantTrue: return 1;
    case Op::ConstantNull:
    case Op::ConstantFalse:
    case Op::SpecConstantFalse: return 0;
    case Op::Constant:
    case Op::SpecConstant:
        return inst.word(3) | (inst.words.size() > 4 ? std::uint64_t{inst.word(4)} << 32 : 0);
    case Op::SpecConstantOp: return evaluate_operation(inst);
    default: return std::nullopt;
    }
}

/// The operations on scalars, from which array lengths and workgroup sizes are made.
std::optional<std::uint64_t> Declarations::evaluate_operation(const Instruction& inst) const {
    const Op op = op_from_opcode(inst.word(3));
    if (op == Op::CompositeExtract) {
        const Instruction& whole = definition(inst.word(4), inst);
        const bool listed = whole.op == Op::ConstantComposite || whole.op == Op::SpecConstantComposite;
        return listed && inst.words.size() == 6 ? value(whole.word(std::size_t{3} + inst.word(5)))
                                                : std::nullopt;
    }
    Scalars args;
    if (inst.words.size() > 4 + args.size()) return std::nullopt;
    for (std::size_t i = 4; i < inst.words.size(); ++i) {
        const std::optional<std::uint64_t> bits = value(inst.word(i));
        if (!bits) return std::nullopt;
        args[i - 4] = {*bits, width(definition(inst.word(i), inst))};
    }
    // Only a division by zero has no value here, so that a module with an odd shift or remainder has a size.
    const Operation* operation = find_operation(op);
    if (operation == nullptr || (operation->has(Operation::kPartial) && args[1].bits == 0))
        return std::nullopt;
    return compute(op, width(inst), args).bits;
}

const Instruction& Declarations::definition(std::uint32_t id, const Instruction& user) const {
    const auto found = definitions_.find(id);
    if (found == definitions_.end()) user.fail("uses %" + std::to_string(id) + ", which is not declared");
    return found->second;
}

Op Declarations::operation(const Instruction& inst) const {
    const bool is_glsl = inst.op == Op::ExtInst && definition(inst.word(3)).string(2) == "GLSL.std.450";
    return is_glsl ? op_from_glsl(inst.word(4)) : inst.op;
}

Words Declarations::listed(const Instruction& entry_point, StorageClass wanted) const {
    Words ids;
    std::ranges::copy_if(interface_of(entry_point), std::back_inserter(ids),
                         [&](Id id) { return storage(id) == wanted; });
    return ids;
}

std::vector<Subject> Declarations::subjects(Id variable) const {
    std::vector<Subject> all{{variable}};
    std::set<Id> seen;
    for (Words open{pointee(variable)}; !open.empty();) {
        const Id id = open.back();
        open.pop_back();
        if (!seen.insert(id).second) continue;
        const Instruction& type = definition(id);
        if (type.op == Op::TypeArray) open.push_back(type.word(2));
        for (std::uint32_t i = 0; type.op == Op::TypeStruct && i + 2 < type.words.size(); ++i) {
            all.push_back({id, i});
            open.push_back(type.word(2 + i));
        }
    }
    return all;
}

std::string_view Declarations::name(Subject subject) const {
    const auto found = names_.find(subject.key());
    return found != names_.end() ? found->second : std::string_view();
}

std::span<const Decorated> Declarations::decorations(Subject subject) const {
    const auto found = decorations_.find(subject.key());
    return found != decorations_.end() ? found->second : std::span<const Decorated>();
}

const Decorated* Declarations::find(Subject subject, Decoration kind) const {
    for (const Decorated& decorated : decorations(subject)) {
        if (decorated.kind() == kind) return &decorated;
    }
    return nullptr;
}

std::optional<std::uint32_t> Declarations::literal(Subject subject, Decoration kind) const {
    const Decorated* found = find(subject, kind);
    return found != nullptr ? std::optional(found->inst.word(found->first + 1)) : std::nullopt;
}

std::optional<DescriptorPlace> Declarations::place(Id variable) const {
    const std::optional<std::uint32_t> binding = literal({variable}, Decoration::Binding);
    if (!binding) return std::nullopt;
    return DescriptorPlace{literal({variable}, Decoration::DescriptorSet).value_or(0), *binding};
}

std::optional<std::uint64_t> Declarations::fixed_value(Id id) const {
    return value(id) && definition(id).op == Op::Constant ? value(id) : std::nullopt;
}

std::optional<std::uint64_t> Declarations::value(std::uint32_t id) const {
    const auto found = values_.find(id);
    return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace whittle::spirv
