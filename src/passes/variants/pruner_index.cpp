// What the pruner works out once for a module.
#include "ir/ops.hpp"
#include "passes/variants/pruner.hpp"
#include "spirv/operands.hpp"
#include "spirv/operations.hpp"

#include <algorithm>
#include <utility>

namespace whittle::passes {

using spirv::Decoration;
using spirv::Instruction;
using spirv::Op;
using spirv::OpClass;

class Pruner::Indexer {
public:
    Indexer(Pruner& pruner, const ir::Module& module)
        : p_(pruner), module_(module), binary_(spirv::Binary::checked_before(pruner.words_)) {}

    void run() {
        list_items();
        p_.cells_.resize(p_.items_.size());
        p_.used_.resize(p_.words_.size());
        may_be_known_.resize(p_.items_.size());
        is_decorated_.resize(p_.items_.size());
        for (Number number = 1; number + 1 < p_.items_.size(); ++number) count_uses(number, at(number));
        for (Number number = 1; number + 1 < p_.items_.size(); ++number) {
            follow_structure(number, at(number));
            find_step(number, at(number));
        }
        std::ranges::sort(p_.constants_);
    }

private:
    Instruction at(Number number) const { return *binary_.at(p_.items_[number].offset); }
    Number definition(std::uint32_t id) const { return id < p_.by_id_.size() ? p_.by_id_[id] : 0; }
    Item& item_of(std::uint32_t id) { return p_.items_[definition(id)]; }

    void list_items() {
        p_.by_id_.resize(binary_.bound());
        p_.items_.emplace_back();
        Number label = 0;
        Number function = 0;
        for (const Instruction inst : binary_) {
            const auto number = static_cast<Number>(p_.items_.size());
            p_.items_.push_back({.offset = inst.offset, .last = number, .op = inst.op});
            const spirv::OpInfo& info = spirv::info(inst.op);
            if (info.has_result) p_.by_id_.at(inst.word(info.has_type ? 2 : 1)) = number;
            describe(p_.items_.back(), inst);
            if (inst.op == Op::Function) function = number;
            if (inst.op == Op::Label || inst.op == Op::FunctionEnd) {
                if (label != 0) p_.items_[label].last = number - 1;
                label = inst.op == Op::Label ? number : 0;
            }
            if (inst.op == Op::FunctionEnd) p_.items_[function].last = number;
            if (p_.first_function_ == 0) p_.first_function_ = function;
        }
        if (p_.first_function_ == 0) p_.first_function_ = static_cast<Number>(p_.items_.size());
        p_.items_.push_back({.offset = static_cast<std::uint32_t>(p_.words_.size())});
    }

    void describe(Item& item, const Instruction& inst) {
        const spirv::OpInfo& info = spirv::info(inst.op);
        if (inst.op == Op::TypeBool) item.width = 1;
        if (inst.op == Op::TypeInt || (inst.op == Op::TypeFloat && inst.words.size() == 3))
            item.width = static_cast<std::uint8_t>(inst.word(2) <= 64 ? inst.word(2) : 0);
        item.is_signed = inst.op == Op::TypeInt && inst.word(3) != 0;
        if (info.has_type) {
            item.width = item_of(inst.word(1)).width;
            item.is_signed = item_of(inst.word(1)).is_signed;
        }
        if (inst.op == Op::ExtInstImport && inst.string(2) == "GLSL.std.450") glsl_set_ = inst.word(1);
        item.is_removable = info.has_result && is_removable(inst);
    }

    Op operation_of(const Instruction& inst) const {
        if (inst.op == Op::SpecConstantOp) return spirv::op_from_opcode(inst.word(3));
        return inst.op == Op::ExtInst && inst.word(3) == glsl_set_ ? spirv::op_from_glsl(inst.word(4))
                                                                   : inst.op;
    }

    bool is_removable(const Instruction& inst) const {
        using spirv::StorageClass;
        const OpClass group = spirv::info(inst.op).group;
        if (group == OpClass::TypeDeclaration || group == OpClass::ConstantCreation) return true;
        if (inst.op == Op::Variable) {
            const auto storage = static_cast<StorageClass>(inst.word(3));
            return storage == StorageClass::Function || storage == StorageClass::Private ||
                   storage == StorageClass::Workgroup;
        }
        if (inst.op == Op::Label || inst.op == Op::Function || inst.op == Op::Phi || inst.op == Op::Undef)
            return true;
        const ir::OpTraits& traits = ir::traits(operation_of(inst));
        if (inst.op == Op::Load) return !module_.has_ordered_memory && inst.words.size() == 4;
        return traits.effect <= ir::Effect::Reads && !(traits.reads_texels && module_.has_ordered_memory);
    }

    void use(const Instruction& inst, std::size_t word) {
        const Number used = definition(inst.word(word));
        p_.used_[inst.offset + word] = used;
        ++p_.cells_[used].uses;
    }

    /// A label's uses are the edges that lead forward to it.
    void count_uses(Number number, const Instruction& inst) {
        spirv::mark_id_operands(inst, is_id_);
        if (spirv::info(inst.op).has_type) is_id_[1] = 1;
        if (inst.op == Op::Name || inst.op == Op::MemberName ||
            spirv::info(inst.op).group == OpClass::Annotation)
            is_id_[1] = file_note(number, inst) ? 1 : 0;
        if (inst.op == Op::Switch) {
            const std::size_t step = item_of(inst.word(1)).width > 32 ? 3 : 2;
            for (std::size_t word = 2 + step; word < inst.words.size(); word += step) is_id_[word] = 1;
        }
        const bool is_chain =
            inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain || inst.op == Op::PtrAccessChain;
        for (std::size_t word = 1; word < inst.words.size(); ++word) {
            if (is_id_[word] == 0) continue;
            Item& used = item_of(inst.words[word]);
            const bool is_merge = inst.op == Op::SelectionMerge || inst.op == Op::LoopMerge;
            if (used.op == Op::Label && is_merge) used.named_by = number;
            if (used.op == Op::Label &&
                (is_merge || inst.op == Op::Phi || definition(inst.words[word]) < number))
                continue;
            used.is_index |= is_chain || inst.op == Op::TypeArray;
            used.is_delicate |=
                is_chain && word > 3 && inst.words.size() > 5 && is_private_pointer(inst.word(1));
            used.is_length |= inst.op == Op::TypeArray;
            used.is_count |= inst.op == Op::SetMeshOutputsEXT;
            use(inst, word);
        }
    }

    bool is_private_pointer(std::uint32_t type) const {
        if (p_.items_[definition(type)].op != Op::TypePointer) return false;
        const auto storage = static_cast<spirv::StorageClass>(at(definition(type)).word(2));
        return storage == spirv::StorageClass::Function || storage == spirv::StorageClass::Private;
    }

    /// A branch with a loop in it that gives a boolean must not be left with only a test in its other arm.
    void close_construct(Number label) {
        const Number merge = open_.back();
        open_.pop_back();
        bool gives_boolean = false;
        for (Number phi = label + 1; p_.items_[phi].op == Op::Phi; ++phi)
            gives_boolean |= p_.items_[phi].width == 1;
        if (!gives_boolean || last_loop_ <= merge || p_.items_[merge].op != Op::SelectionMerge) return;
        for (auto step = p_.steps_.rbegin(); step != p_.steps_.rend() && step->number > merge + 1; ++step)
            p_.items_[step->number].is_delicate = true;
    }

    /// Returns whether it keeps its target alive.
    bool file_note(Number number, const Instruction& inst) {
        const Number target = definition(inst.word(1));
        p_.items_[number].next_note = std::exchange(p_.items_[target].first_note, number);
        if (inst.op == Op::Name || inst.op == Op::MemberName) return false;
        const auto decoration = static_cast<Decoration>(inst.word(2));
        if (inst.op == Op::Decorate && decoration == Decoration::SpecId) {
            const Op op = p_.items_[target].op;
            if (op != Op::SpecConstant && op != Op::SpecConstantTrue && op != Op::SpecConstantFalse)
                return true;
            p_.constants_.emplace_back(inst.word(3), target);
            may_be_known_[target] = true;
            return true;
        }
        if (inst.op == Op::Decorate &&
            (decoration == Decoration::RelaxedPrecision || decoration == Decoration::NoContraction ||
             decoration == Decoration::NonUniform))
            return false;
        is_decorated_[target] = true;
        return inst.op == Op::Decorate &&
               (decoration == Decoration::BuiltIn || decoration == Decoration::LinkageAttributes);
    }

    /// The writer puts the blocks of a construct between its header and its merge block.
    void follow_structure(Number number, const Instruction& inst) {
        switch (inst.op) {
        case Op::Function:
            function_ = {p_.labels_.size(), p_.phis_.size()};
            may_decide_ = false;
            return;
        case Op::FunctionEnd:
            if (may_decide_) return;
            p_.labels_.resize(function_.first);
            p_.phis_.resize(function_.second);
            return;
        case Op::Label:
            p_.labels_.push_back(block_ = number);
            if (!open_.empty() && at(open_.back()).word(1) == inst.word(1)) close_construct(number);
            return;
        case Op::Phi: return p_.phis_.push_back(number);
        case Op::SelectionMerge:
        case Op::LoopMerge:
            open_.push_back(number);
            if (inst.op == Op::LoopMerge) last_loop_ = number;
            // A block that no edge reaches goes when its header does.
            for (std::size_t word = 1; word <= (inst.op == Op::LoopMerge ? 2U : 1U); ++word) {
                if (p_.cells_[definition(inst.word(word))].uses == 0) use(inst, word);
            }
            return;
        case Op::Branch:
        case Op::BranchConditional:
        case Op::Switch: return note_early_exits(number, inst);
        default: return;
        }
    }

    void note_early_exits(Number number, const Instruction& inst) {
        for (const Number target : std::span(p_.used_).subspan(inst.offset, inst.words.size())) {
            const Number merge = p_.items_[target].named_by;
            if (p_.items_[merge].op != Op::SelectionMerge || merge + 1 == number) continue;
            if (inst.op != Op::Branch || open_.empty() || open_.back() != merge)
                p_.early_exits_.emplace_back(number, merge);
        }
    }

    bool may_be_known(std::uint32_t id) const {
        return may_be_known_[definition(id)] || p_.cells_[definition(id)].is_known;
    }

    bool can_compute(Number number, Op op, spirv::WordSpan operands) const {
        const auto is_float = [&](std::uint32_t id) {
            return definition(id) != 0 &&
                   p_.items_[definition(at(definition(id)).word(1))].op == Op::TypeFloat;
        };
        const unsigned width = p_.items_[number].width;
        if ((width != 1 && width != 32 && width != 64) || is_decorated_[number] || operands.empty() ||
            operands.size() > 4 ||
            !std::ranges::all_of(operands, [&](std::uint32_t id) { return may_be_known(id); }))
            return false;
        if (op == Op::Bitcast) return p_.items_[definition(operands[0])].width == width;
        const bool has_floats =
            spirv::has_trait(op, spirv::Operation::kFloat) || std::ranges::any_of(operands, is_float);
        return ir::traits(op).is_lanewise && !ir::traits(op).is_approximate &&
               (!has_floats || module_.has_ieee_floats);
    }

    void find_step(Number number, const Instruction& inst) {
        if (inst.op == Op::Constant || inst.op == Op::ConstantTrue || inst.op == Op::ConstantFalse)
            return know_constant(number, inst);
        const Op op = operation_of(inst);
        const std::size_t first = !spirv::info(inst.op).has_result ? 1
                                  : op == inst.op                  ? 3
                                  : inst.op == Op::ExtInst         ? 5
                                                                   : 4;
        if (first >= inst.words.size()) return;
        const spirv::WordSpan operands = inst.words.subspan(first);
        const auto is_open = [&](std::uint32_t id) { return may_be_known_[definition(id)]; };
        bool is_step = false;
        switch (op) {
        case Op::SpecConstantComposite: is_step = true; break;
        case Op::BranchConditional:
        case Op::Switch: may_decide_ |= is_step = is_open(operands[0]); break;
        case Op::Phi:
            is_step = may_decide_ && p_.items_[p_.items_[block_].last - 1].op != Op::LoopMerge;
            break;
        case Op::Select: is_step = operands.size() == 3 && is_open(operands[0]); break;
        case Op::LogicalAnd:
        case Op::LogicalOr: is_step = operands.size() == 2 && std::ranges::any_of(operands, is_open); break;
        case Op::CompositeExtract: {
            const Number whole = definition(operands[0]);
            is_step = operands.size() == 2 && p_.items_[whole].op == Op::SpecConstantComposite &&
                      operands[1] < at(whole).words.size() - 3;
            break;
        }
        default: is_step = can_compute(number, op, operands) && std::ranges::any_of(operands, is_open);
        }
        if (!is_step) return;
        p_.steps_.push_back({number, op, static_cast<std::uint16_t>(first), block_});
        may_be_known_[number] = p_.items_[number].width != 0;
    }

    void know_constant(Number number, const Instruction& inst) {
        const unsigned width = p_.items_[number].width;
        Cell& cell = p_.cells_[number];
        cell.is_known = width != 0;
        cell.bits = inst.op != Op::Constant
                        ? std::uint64_t{inst.op == Op::ConstantTrue}
                        : (inst.word(3) | (width > 32 ? std::uint64_t{inst.word(4)} << 32 : 0));
        if (cell.is_known) cell.bits &= lane_mask(width);
    }

    Pruner& p_;
    const ir::Module& module_;
    spirv::Binary binary_;
    std::uint32_t glsl_set_ = 0;
    std::vector<std::uint8_t> is_id_;
    std::vector<bool> may_be_known_;  // once some constants are given
    std::vector<bool> is_decorated_;  // in a way that may change its meaning
    std::vector<Number> open_;        // the merge instructions of the constructs around
    Number block_ = 0;
    Number last_loop_ = 0;
    std::pair<std::size_t, std::size_t> function_;  // where its labels and its phis begin
    bool may_decide_ = false;                       // a branch of this function so far
};

Pruner::Pruner(spirv::Words words, const ir::Module& module) : words_(std::move(words)) {
    Indexer(*this, module).run();
}

}  // namespace whittle::passes
