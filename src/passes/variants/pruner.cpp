// Makes one variant. The writer puts each block after all that lead forward to it, so one walk decides
// everything.
#include "passes/variants/pruner.hpp"

#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::passes {

using spirv::Op;

class Pruner::Run {
public:
    explicit Run(const Pruner& pruner) : p_(pruner), cells_(pruner.cells_), used_(pruner.used_) {}

    std::optional<spirv::Words> run(std::span<const ConstantValue> values) {
        for (const ConstantValue& value : values) {
            const auto id = &std::pair<std::uint32_t, Number>::first;
            for (auto constant = std::ranges::lower_bound(p_.constants_, value.id, {}, id);
                 constant != p_.constants_.end() && constant->first == value.id; ++constant)
                know(constant->second, value.bits);
        }
        for (const Step& step : p_.steps_) {
            if (!is_dead(step.number)) take(step);
        }
        for (const auto& [branch, merge] : p_.early_exits_) needs_ir_ |= is_dead(merge) && !is_dead(branch);
        if (needs_ir_) return std::nullopt;
        if (has_decided_) merge_blocks();
        return write();
    }

private:
    spirv::WordSpan words_of(Number number) const {
        return {p_.words_.data() + p_.items_[number].offset, p_.words_.data() + p_.items_[number + 1].offset};
    }
    Number definition(std::uint32_t id) const { return id < p_.by_id_.size() ? p_.by_id_[id] : 0; }
    const Cell& value(std::uint32_t id) const { return cells_[definition(id)]; }
    bool is_dead(Number number) const { return cells_[number].state == State::Dead; }

    // Counting.

    void release_word(std::size_t offset) {
        const Number used = used_[offset];
        if (used == 0) return;
        used_[offset] = 0;
        if (--cells_[used].uses == 0 && p_.items_[used].is_removable) unused_.push_back(used);
    }

    /// Lets go of the operands from word `first` on, except for word `kept`.
    void release(Number number, std::size_t first, std::size_t kept = 0) {
        const std::size_t begin = p_.items_[number].offset;
        for (std::size_t at = begin + first; at < p_.items_[number + 1].offset; ++at) {
            if (at != begin + kept) release_word(at);
        }
    }

    void drop(Number number) {
        cells_[number].state = State::Dead;
        release(number, 1);
    }

    void remove_unused() {
        while (!unused_.empty()) {
            const Number first = unused_.back();
            unused_.pop_back();
            if (is_dead(first)) continue;
            const Item& item = p_.items_[first];
            for (Number number = first; number <= item.last; ++number) {
                drop(number);
                for (Number note = p_.items_[number].first_note; note != 0; note = p_.items_[note].next_note)
                    drop(note);
            }
            needs_ir_ |= item.named_by != 0 && !is_dead(item.named_by);
        }
    }

    // Folding.

    void know(Number number, std::uint64_t bits) {
        const Item& item = p_.items_[number];
        if (item.width == 0) return;
        needs_ir_ |= item.is_delicate;
        Cell& cell = cells_[number];
        cell.bits = bits & lane_mask(item.width);
        cell.is_known = true;
        const bool is_negative = (item.is_signed || item.width == 64) && cell.bits >> (item.width - 1) != 0;
        const bool must_hide =
            item.is_count || (item.is_index && is_negative) || (item.is_length && cell.bits == 0);
        if (must_hide && item.op != Op::SpecConstant) return;
        cell.state = must_hide ? State::NewDefault : State::Constant;
        if (number >= p_.first_function_) hoisted_.push_back(number);
        release(number, 2);
        for (Number note = item.first_note; note != 0; note = p_.items_[note].next_note) {
            if (p_.items_[note].op != Op::Name) drop(note);
        }
        remove_unused();
    }

    /// Makes an instruction equal to the operand in one of its words.
    void copy(Number number, std::size_t word) {
        const std::uint32_t id = words_of(number)[word];
        const Item& item = p_.items_[number];
        if (value(id).is_known) know(number, value(id).bits);
        // A phi must go, even if its value has to be hidden.
        if (cells_[number].state != State::Plain || number < p_.first_function_ ||
            (cells_[number].is_known && item.op != Op::Phi))
            return;
        cells_[number] = {id, cells_[number].uses, State::Copy, false};
        release(number, 2, word);
        remove_unused();
    }

    void take(const Step& step) {
        const spirv::WordSpan operands = words_of(step.number).subspan(step.first);
        const Cell& first = value(operands[0]);
        switch (step.op) {
        case Op::SpecConstantComposite: return take_composite(step.number, operands);
        case Op::Phi: return take_phi(step);
        case Op::BranchConditional:
            if (first.is_known) decide(step.number, first.bits != 0 ? 2 : 3);
            return;
        case Op::Switch:
            if (first.is_known) decide(step.number, chosen_case(step.number, first.bits));
            return;
        case Op::Select:
            if (first.is_known) copy(step.number, step.first + (first.bits != 0 ? 1U : 2U));
            return;
        case Op::LogicalAnd:
        case Op::LogicalOr:
            for (const std::size_t side : {0U, 1U}) {
                if (!value(operands[side]).is_known) continue;
                const bool decides = (value(operands[side]).bits != 0) == (step.op == Op::LogicalOr);
                return copy(step.number, step.first + (decides ? side : 1 - side));
            }
            return;
        case Op::CompositeExtract: {
            const Cell& part = value(words_of(definition(operands[0]))[3 + operands[1]]);
            if (part.is_known) know(step.number, part.bits);
            return;
        }
        default: return compute(step, operands);
        }
    }

    void compute(const Step& step, spirv::WordSpan operands) {
        spirv::Scalars args;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (!value(operands[i]).is_known) return;
            args[i] = {value(operands[i]).bits, p_.items_[definition(operands[i])].width};
        }
        const std::optional<std::uint64_t> bits =
            step.op == Op::Bitcast ? args[0].bits
                                   : spirv::evaluate(step.op, p_.items_[step.number].width, args);
        if (bits) know(step.number, *bits);
    }

    void take_composite(Number number, spirv::WordSpan parts) {
        const auto is_plain = [&](std::uint32_t id) {
            const Op op = p_.items_[definition(id)].op;
            return value(id).state == State::Constant || value(id).state == State::Composite ||
                   op == Op::Constant || op == Op::ConstantTrue || op == Op::ConstantFalse ||
                   op == Op::ConstantComposite;
        };
        if (std::ranges::all_of(parts, is_plain)) cells_[number].state = State::Composite;
    }

    // Pruning.

    /// The word that has the label.
    std::size_t chosen_case(Number number, std::uint64_t selector) const {
        const spirv::WordSpan words = words_of(number);
        const unsigned width = p_.items_[definition(words[1])].width;
        const std::size_t step = width > 32 ? 3 : 2;
        for (std::size_t at = 3; at + step <= words.size(); at += step) {
            const std::uint64_t label = words[at] | (step == 3 ? std::uint64_t{words[at + 1]} << 32 : 0);
            if ((label & lane_mask(width)) == selector) return at + step - 1;
        }
        return 2;
    }

    void decide(Number branch, std::size_t word) {
        const spirv::WordSpan words = words_of(branch);
        needs_ir_ |= p_.items_[branch].op == Op::BranchConditional &&
                     std::min(definition(words[2]), definition(words[3])) < branch;
        needs_ir_ |= p_.items_[branch].is_delicate;
        has_decided_ = true;
        cells_[branch] = {words[word], 0, State::Jump, false};
        if (p_.items_[branch - 1].op == Op::SelectionMerge) drop(branch - 1);
        release(branch, 1, word);
        remove_unused();
    }

    bool has_edge(std::uint32_t parent, Number block) const {
        const Cell& branch = cells_[p_.items_[definition(parent)].last];
        return branch.state == State::Jump ? definition(static_cast<std::uint32_t>(branch.bits)) == block
                                           : branch.state != State::Dead;
    }

    void take_phi(const Step& step) {
        const spirv::WordSpan words = words_of(step.number);
        std::size_t edges = 0;
        std::size_t last = 0;
        for (std::size_t at = 3; at + 1 < words.size(); at += 2) {
            if (has_edge(words[at + 1], step.block)) {
                ++edges;
                last = at;
            } else {
                release_word(p_.items_[step.number].offset + at);
            }
        }
        if (edges == 1) copy(step.number, last);
        remove_unused();
    }

    /// Joins each block to the one before it, if a jump from there has become the only way in.
    void merge_blocks() {
        Number head = 0;  // the label of the block so far
        Number branch = 0;
        for (const Number label : p_.labels_) {
            if (is_dead(label)) continue;
            const Item& item = p_.items_[label];
            const bool jumps = cells_[branch].state == State::Jump || p_.items_[branch].op == Op::Branch;
            const std::uint64_t target = cells_[branch].state == State::Jump ? cells_[branch].bits
                                         : jumps                             ? words_of(branch)[1]
                                                                             : 0;
            const bool joins = target == words_of(label)[1] && cells_[label].uses == 1 &&
                               (item.named_by == 0 || is_dead(item.named_by)) &&
                               p_.items_[item.last - 1].op != Op::LoopMerge &&
                               p_.items_[branch - 1].op != Op::LoopMerge && !has_phi(label);
            if (joins) {
                cells_[branch].state = State::Merged;
                cells_[label] = {words_of(head)[1], 0, State::Merged, false};
            } else {
                head = label;
            }
            branch = item.last;
        }
        for (const Number phi : p_.phis_) {
            if (cells_[phi].state == State::Plain) cells_[phi].state = State::Phi;
        }
    }

    bool has_phi(Number label) const {
        for (Number phi = label + 1; p_.items_[phi].op == Op::Phi; ++phi) {
            if (cells_[phi].state == State::Plain) return true;
        }
        return false;
    }

    // Writing.

    void put(Op op, std::initializer_list<std::uint32_t> operands) {
        out_.push_back(static_cast<std::uint32_t>(operands.size() + 1) << 16 | spirv::info(op).opcode);
        for (const std::uint32_t word : operands) out_.push_back(word);
    }

    void write_constant(Number number, Op op) {
        const Item& item = p_.items_[number];
        const spirv::WordSpan words = words_of(number);
        const std::uint64_t bits =
            item.is_signed ? static_cast<std::uint64_t>(sign_extend(cells_[number].bits, item.width))
                           : cells_[number].bits;
        const auto low = static_cast<std::uint32_t>(bits);
        if (item.width == 1)
            return put(bits != 0 ? Op::ConstantTrue : Op::ConstantFalse, {words[1], words[2]});
        item.width <= 32 ? put(op, {words[1], words[2], low})
                         : put(op, {words[1], words[2], low, static_cast<std::uint32_t>(bits >> 32)});
    }

    void write_phi(Number number) {
        const spirv::WordSpan words = words_of(number);
        const std::size_t first = out_.size();
        put(Op::Phi, {words[1], words[2]});
        for (std::size_t at = 3; at + 1 < words.size(); at += 2) {
            if (used_[p_.items_[number].offset + at] == 0) continue;
            const Cell& parent = value(words[at + 1]);
            out_.push_back(words[at]);
            out_.push_back(parent.state == State::Merged ? static_cast<std::uint32_t>(parent.bits)
                                                         : words[at + 1]);
            out_[first] += 2U << 16;
        }
    }

    void write_changed(Number number) {
        const spirv::WordSpan words = words_of(number);
        const auto id = static_cast<std::uint32_t>(cells_[number].bits);
        switch (cells_[number].state) {
        case State::Constant:
            if (number < p_.first_function_) write_constant(number, Op::Constant);
            return;
        case State::NewDefault: return write_constant(number, Op::SpecConstant);
        case State::Composite:
            return spirv::append_instruction(out_, Op::ConstantComposite, words.subspan(1));
        case State::Copy: return put(Op::CopyObject, {words[1], words[2], id});
        case State::Jump: return put(Op::Branch, {id});
        case State::Phi: return write_phi(number);
        default: return;
        }
    }

    void write_range(Number first, Number end) {
        const std::uint32_t* words = p_.words_.data();
        for (Number number = first; number < end;) {
            const Number run = number;
            while (number < end && cells_[number].state == State::Plain) ++number;
            out_.insert(out_.end(), words + p_.items_[run].offset, words + p_.items_[number].offset);
            for (; number < end && cells_[number].state != State::Plain; ++number) {
                if (!is_dead(number)) write_changed(number);
            }
        }
    }

    spirv::Words write() {
        out_.reserve(p_.words_.size() + p_.steps_.size());
        write_range(0, p_.first_function_);
        for (const Number number : hoisted_) {
            if (!is_dead(number)) write_constant(number, Op::Constant);
        }
        write_range(p_.first_function_, static_cast<Number>(p_.items_.size() - 1));
        return std::move(out_);
    }

    const Pruner& p_;
    std::vector<Cell> cells_;
    std::vector<Number> used_;
    SmallVector<Number, 32> unused_;
    SmallVector<Number, 32> hoisted_;  // from functions, as constants
    spirv::Words out_;
    bool has_decided_ = false;
    bool needs_ir_ = false;
};

std::optional<spirv::Words> Pruner::prune(std::span<const ConstantValue> values) const {
    if (values.empty()) return words_;
    return Run(*this).run(values);
}

}  // namespace whittle::passes
