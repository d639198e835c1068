#include "check/traits.hpp"

#include "exec/resources.hpp"
#include "spirv/declarations.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace whittle::check {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Op;

bool is_one_of(Op op, std::initializer_list<Op> ops) { return std::ranges::find(ops, op) != ops.end(); }

/// The ids among an instruction's operands, up to the first literal that may be followed by more.
spirv::WordSpan id_operands(const Instruction& inst) {
    const spirv::OpInfo& info = spirv::info(inst.op);
    if (inst.op == Op::ExtInst) return inst.words.subspan(5);
    const spirv::WordSpan operands = inst.words.subspan(1U + info.has_type + info.has_result);
    std::size_t count = 0;
    for (const spirv::OperandInfo& operand : info.operands()) {
        if (inst.op != Op::Phi && spirv::info(operand.kind).category != spirv::Category::Id) break;
        count = operand.quantifier == spirv::Quantifier::Many ? operands.size() : count + 1;
    }
    return operands.first(std::min(count, operands.size()));
}

/// Follows values backwards, from the conditions that end loops and from device addresses, to the inputs. It
/// ignores the order of instructions and treats a variable as one value, so it errs towards naming too many
/// inputs.
class InputFlow {
public:
    InputFlow(const spirv::Binary& binary, const spirv::Declarations& declared)
        : declared_(declared), nodes_(binary.bound()), parameters_(parameters_of(binary)) {
        for (const Instruction inst : binary) {
            read_declaration(inst);
            read_flow(inst);
            read_loops(inst);
        }
    }

    void find_addresses(Traits& traits) const {
        std::vector<bool> is_seen(nodes_.size());
        for (std::vector<Id> pending = addresses_; !pending.empty();) {
            const Id id = pending.back();
            pending.pop_back();
            if (is_seen[id]) continue;
            is_seen[id] = true;
            const Node& node = nodes_[id];
            if (node.slot) traits.address_sources.insert({*node.slot, node.member});
            pending.insert(pending.end(), node.sources.begin(), node.sources.end());
        }
    }

    void find_loop_roles(Traits& traits) {
        std::vector<std::pair<Id, LoopRole>> pending;
        pending.reserve(exits_.size());
        for (const Id exit : exits_) pending.emplace_back(exit, LoopRole::Bound);
        while (!pending.empty()) {
            const auto [id, role] = pending.back();
            pending.pop_back();
            Node& node = nodes_.at(id);
            if (node.role >= role) continue;
            node.role = role;
            if (node.slot) {
                LoopRole& known = traits.loop_roles[{*node.slot, node.member}];
                known = std::max(known, role);
            }
            for (const Id source : node.sources)
                pending.emplace_back(source, node.arithmetic ? LoopRole::Step : role);
        }
    }

private:
    struct Node {
        std::vector<Id> sources;
        std::optional<Slot> slot;  ///< of an input, or a pointer into one
        std::uint32_t member = kAllMembers;
        Id variable = 0;  ///< that an access chain points into
        bool is_constant = false;
        bool is_array = false;  ///< an array type, a pointer type to one, or a variable of that
        bool is_pointer = false;
        bool arithmetic = false;
        LoopRole role = LoopRole::None;
    };
    struct Loop {
        Id merge;
        std::size_t first_condition;
        bool has_test = false;
    };

    Id variable_of(Id pointer) const {
        return nodes_.at(pointer).variable != 0 ? nodes_[pointer].variable : pointer;
    }

    void read_declaration(const Instruction& inst) {
        switch (inst.op) {
        case Op::TypeArray:
        case Op::TypeRuntimeArray: nodes_.at(inst.word(1)).is_array = true; break;
        case Op::TypePointer:
            nodes_.at(inst.word(1)).is_array = nodes_.at(inst.word(3)).is_array;
            nodes_.at(inst.word(1)).is_pointer = true;
            break;
        case Op::ConstantTrue:
        case Op::ConstantFalse: nodes_.at(inst.word(2)).is_constant = true; break;
        case Op::Variable:
            nodes_.at(inst.word(2)).is_array = nodes_.at(inst.word(1)).is_array;
            if (spirv::StorageClass{inst.word(3)} == spirv::StorageClass::PushConstant)
                nodes_.at(inst.word(2)).slot = Slot{kPushConstants, 0};
            if (spirv::StorageClass{inst.word(3)} == spirv::StorageClass::ShaderRecordBufferKHR)
                nodes_.at(inst.word(2)).slot = Slot{exec::kShaderRecordSet, 0};
            if (const auto place = declared_.place(inst.word(2)))
                nodes_.at(inst.word(2)).slot = Slot{place->set, place->binding};
            break;
        default: break;
        }
    }

    void read_flow(const Instruction& inst) {
        const spirv::OpInfo& info = spirv::info(inst.op);
        if (inst.op == Op::Function) function_ = inst.word(2);
        if (inst.op == Op::ReturnValue) nodes_.at(function_).sources.push_back(inst.word(1));
        if (inst.op == Op::Store || inst.op == Op::CopyMemory)
            nodes_.at(variable_of(inst.word(1))).sources.push_back(inst.word(2));
        if (!info.has_type || !info.has_result) return;

        Node& node = nodes_.at(inst.word(2));
        node.is_pointer = nodes_.at(inst.word(1)).is_pointer;
        if (node.is_pointer && (inst.op == Op::Bitcast || inst.op == Op::ConvertUToPtr))
            addresses_.push_back(inst.word(3));
        if (inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain) {
            const Node& base = nodes_.at(inst.word(3));
            node.variable = variable_of(inst.word(3));
            node.slot = base.slot;
            node.member = base.member;
            const std::size_t member_word = base.is_array ? 5 : 4;
            if (base.variable == 0 && member_word < inst.words.size())
                node.member = static_cast<std::uint32_t>(
                    declared_.fixed_value(inst.word(member_word)).value_or(kAllMembers));
            if (!node.slot) node.sources.push_back(inst.word(3));
        } else if (inst.op == Op::FunctionCall) {
            node.sources.push_back(inst.word(3));
            std::size_t word = 4;
            for (const Id parameter : parameters_[inst.word(3)]) {
                const Id argument = inst.word(word++);
                nodes_.at(parameter).sources.push_back(argument);
                if (nodes_.at(argument).is_pointer)
                    nodes_.at(variable_of(argument)).sources.push_back(parameter);
            }
        } else if (inst.op != Op::ArrayLength) {
            const spirv::WordSpan operands = id_operands(inst);
            node.sources.insert(node.sources.end(), operands.begin(), operands.end());
            node.arithmetic = info.group == spirv::OpClass::Arithmetic || info.group == spirv::OpClass::Bit;
        }
    }

    /// A loop ends by its first test. Where it has none, any branch in it may be the way out.
    void read_loops(const Instruction& inst) {
        if (inst.op == Op::LoopMerge) loops_.push_back({inst.word(1), conditions_.size()});
        if (loops_.empty()) return;
        Loop& loop = loops_.back();
        if ((inst.op == Op::BranchConditional || inst.op == Op::Switch) &&
            !nodes_.at(inst.word(1)).is_constant) {
            conditions_.push_back(inst.word(1));
            if (inst.op == Op::BranchConditional && !loop.has_test &&
                (inst.word(2) == loop.merge || inst.word(3) == loop.merge)) {
                exits_.push_back(inst.word(1));
                loop.has_test = true;
            }
        }
        while (!loops_.empty() && (inst.op == Op::FunctionEnd ||
                                   (inst.op == Op::Label && inst.word(1) == loops_.back().merge))) {
            const auto first =
                conditions_.begin() + static_cast<std::ptrdiff_t>(loops_.back().first_condition);
            if (!loops_.back().has_test) exits_.insert(exits_.end(), first, conditions_.end());
            loops_.pop_back();
        }
    }

    const spirv::Declarations& declared_;
    std::vector<Node> nodes_;
    std::map<Id, std::vector<Id>> parameters_;
    std::vector<Loop> loops_;
    std::vector<Id> conditions_;
    std::vector<Id> exits_;
    std::vector<Id> addresses_;
    Id function_ = 0;
};

bool has_exact_floats(const spirv::Binary& binary, const spirv::Declarations& declared) {
    std::set<Id> float_types;
    std::set<std::uint32_t> preserved_widths;
    for (const Instruction inst : binary) {
        const spirv::OpInfo& info = spirv::info(inst.op);
        if (inst.op == Op::ExecutionMode) {
            if (spirv::ExecutionMode{inst.word(2)} == spirv::ExecutionMode::SignedZeroInfNanPreserve)
                preserved_widths.insert(inst.word(3));
        } else if (inst.op == Op::Decorate) {
            if (spirv::Decoration{inst.word(2)} == spirv::Decoration::RelaxedPrecision) return false;
        } else if (inst.op == Op::TypeFloat) {
            if (!preserved_widths.contains(inst.word(2))) return false;
            float_types.insert(inst.word(1));
        } else if (inst.op == Op::TypeVector || inst.op == Op::TypeMatrix) {
            if (float_types.contains(inst.word(2))) float_types.insert(inst.word(1));
        } else if (!info.has_type || !float_types.contains(inst.word(1)) || inst.op == Op::FNegate) {
            continue;
        } else if (is_one_of(inst.op,
                             {Op::FAdd, Op::FSub, Op::FMul, Op::VectorTimesScalar, Op::MatrixTimesScalar})) {
            if (!declared.has({inst.word(2)}, spirv::Decoration::NoContraction)) return false;
        } else if (inst.op == Op::ExtInst) {
            const Op op = declared.operation(inst);
            if (!is_one_of(op, {Op::GlslFAbs, Op::GlslFloor, Op::GlslCeil, Op::GlslTrunc, Op::GlslRoundEven}))
                return false;
        } else if (info.group == spirv::OpClass::Arithmetic ||
                   is_one_of(inst.op,
                             {Op::GroupNonUniformFAdd, Op::GroupNonUniformFMul, Op::AtomicFAddEXT})) {
            return false;
        }
    }
    return !preserved_widths.empty();
}

std::array<bool, 3> find_axes(const spirv::Binary& binary, const spirv::Declarations& declared) {
    std::set<Id> ids;  // the variables, and their whole values
    for (const Instruction& variable : declared.variables) {
        if (declared.is({variable.word(2)}, spirv::BuiltIn::WorkgroupId) ||
            declared.is({variable.word(2)}, spirv::BuiltIn::GlobalInvocationId))
            ids.insert(variable.word(2));
    }
    std::array<bool, 3> axes{};
    for (const Instruction inst : spirv::code_of(binary)) {
        if (inst.words.size() < 4 || !ids.contains(inst.word(3))) continue;
        if (inst.op == Op::Load || inst.op == Op::Bitcast) ids.insert(inst.word(2));
        if (inst.words.size() < 5) continue;
        if (spirv::derives_pointer(inst)) axes[declared.fixed_value(inst.word(4)).value_or(0) % 3] = true;
        if (inst.op == Op::CompositeExtract) axes[inst.word(4) % 3] = true;
        for (std::size_t i = 5; inst.op == Op::VectorShuffle && i < inst.words.size(); ++i)
            axes[inst.word(i) < 3 ? inst.word(i) : 0] = true;
    }
    return axes;
}

}  // namespace

LoopRole Traits::loop_role(Slot slot, std::uint32_t member) const {
    LoopRole role = LoopRole::None;
    for (const auto& [input, known] : loop_roles) {
        const bool meets = input.second == member || input.second == kAllMembers || member == kAllMembers;
        if (input.first == slot && meets) role = std::max(role, known);
    }
    return role;
}

Traits find_traits(spirv::WordSpan words) {
    const spirv::Binary binary(words);
    const spirv::Declarations declared(binary);
    Traits traits;
    InputFlow flow(binary, declared);
    flow.find_loop_roles(traits);
    flow.find_addresses(traits);
    traits.axes = find_axes(binary, declared);
    traits.exact_floats = has_exact_floats(binary, declared);
    for (const Instruction inst : binary) {
        traits.has_addresses |= inst.op == Op::TypePointer && spirv::StorageClass{inst.word(2)} ==
                                                                  spirv::StorageClass::PhysicalStorageBuffer;
        traits.has_atomics |= spirv::info(inst.op).group == spirv::OpClass::Atomic;
        traits.asks_array_length |= inst.op == Op::ArrayLength;
        traits.compares_depth |= inst.name().find("Dref") != std::string::npos;
    }
    return traits;
}

}  // namespace whittle::check
