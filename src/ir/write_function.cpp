// Turns nested regions into blocks, and into as few as SPIR-V's rules allow.
#include "ir/ops.hpp"
#include "ir/write_values.hpp"
#include "support/error.hpp"

namespace whittle::ir {
namespace {

class FunctionWriter {
public:
    FunctionWriter(WriteContext& context, const Function& function)
        : context_(context),
          module_(context.module),
          function_(function),
          view_(module_, function),
          values_(context, function, out_),
          parents_at_(function.size()) {
        out_.reserve(function.size() * 5 + 16);
    }

    spirv::Words write() {
        if (function_.code.empty()) malformed("a function that was removed is still in use");
        const Ref self = function_.self;
        InstructionWriter(out_, Op::Function)
            << context_.id(module_.global(self).inst.type) << context_.id(self)
            << module_.word(module_.arg(self, 0)) << context_.id(module_.arg(self, 1));
        values_.write_parameters();
        if (!function_.is_import) {
            begin_block(context_.fresh_id());
            values_.write_variables();
            write_range({function_.parameters().last, function_.size()});
        }
        spirv::append_instruction(out_, Op::FunctionEnd, {});
        return std::move(out_);
    }

private:
    /// The label of the block that edge `edge` into `marker` comes from.
    std::uint32_t& parent(Index marker, Index edge) {
        if (parents_at_[marker] == 0) {
            parents_at_[marker] = static_cast<Index>(parents_.size());
            parents_.resize(parents_.size() +
                            (function_[marker].op == Op::Case ? 2 : function_.edges(marker)));
        }
        return parents_[parents_at_[marker] + edge];
    }

    /// Notes that `jump` leaves from the current block, and gives its target's label.
    std::uint32_t take_edge(Index jump) {
        parent(function_[jump].link, function_.edge(jump)) = values_.block();
        return values_.id(function_[jump].link);
    }

    void begin_block(std::uint32_t label) {
        values_.begin_block(label);
        can_be_continue_target_ = false;
    }

    void begin_join(Index marker) {
        begin_block(values_.id(marker));
        for (const Index phi : function_.phis(marker)) {
            InstructionWriter inst(out_, Op::Phi);
            inst << context_.id(function_[phi].type) << values_.id(phi);
            Index edge = 0;
            for (const Ref value : function_.args(phi)) inst << values_.word(value) << parent(marker, edge++);
            values_.decorate(phi);
        }
    }

    /// Call right before a branch. A loop header's merge instruction waits for this.
    void finish_header() {
        if (open_header_ == 0) return;
        const Index next = function_[open_header_].link;
        InstructionWriter inst(out_, Op::LoopMerge);
        inst << values_.id(function_[next].link) << values_.id(next);
        continue_target_at_ = out_.size() - 1;
        for (const Ref word : function_.args(open_header_)) inst << values_.word(word);
        open_header_ = 0;
    }

    void branch(std::uint32_t label) {
        finish_header();
        InstructionWriter(out_, Op::Branch) << label;
    }

    /// A loop header can end only in a plain or conditional branch, with no other merge instruction.
    void leave_header() {
        if (open_header_ == 0) return;
        const std::uint32_t body = context_.fresh_id();
        branch(body);
        begin_block(body);
    }

    void conditional_branch(Index index, std::uint32_t taken, std::uint32_t other) {
        if (function_.is_negated(index)) std::swap(taken, other);
        InstructionWriter(out_, Op::BranchConditional)
            << values_.word(function_.args(index)[0]) << taken << other;
    }

    void write_range(Range range) {
        for (Index index = range.first; index < range.last; index = function_.next(index)) {
            const Op op = function_[index].op;
            values_.write_sightings(index);
            switch (op) {
            case Op::If: write_if(index); break;
            case Op::Loop: write_loop(index); break;
            case Op::Switch: write_switch(index); break;
            case Op::Jump:
                values_.locate(index);
                branch(take_edge(index));
                break;
            default:
                if (traits(op).is_terminator) leave_header();
                // Inliners must keep a callee's discards out of a continue construct; do not make them.
                if (op == Op::FunctionCall) {
                    leave_header();
                    can_be_continue_target_ = false;
                }
                values_.write(index);
            }
        }
    }

    void write_end(Index end) {
        begin_join(end);
        if (function_.edges(end) == 0) spirv::append_instruction(out_, Op::Unreachable, {});
    }

    /// Whether the region after `marker` is nothing but a jump to `target`.
    bool is_bare(Index marker, Index target) const {
        return function_[marker].link == marker + 2 && function_.ends_in_jump(marker, target);
    }

    void write_if(Index index) {
        const Index other = function_[index].link;
        const Index end = function_[other].link;
        const Ref control = function_.args(index)[2];
        const bool only_jumps = other == index + 2 && function_[index + 1].op == Op::Jump;
        if (only_jumps && !is_bare(index, end) && is_bare(other, end) && control == Ref::literal(0)) {
            // A conditional break or continue needs no merge block.
            values_.locate(index);
            finish_header();
            const std::uint32_t rest = values_.id(end);
            conditional_branch(index, take_edge(index + 1), rest);
            begin_block(values_.id(end));
            can_be_continue_target_ = true;
            return;
        }
        leave_header();
        values_.locate(index);
        const bool skips_else = is_bare(other, end);
        const bool skips_then =
            is_bare(index, end) && !skips_else && context_.empty_arms == EmptyArms::Dropped;
        InstructionWriter(out_, Op::SelectionMerge) << values_.id(end) << values_.word(control);
        const std::uint32_t then_label = skips_then ? take_edge(index + 1) : values_.id(index);
        conditional_branch(index, then_label, skips_else ? take_edge(other + 1) : values_.id(other));
        for (const Index arm : {index, other}) {
            if (arm == index ? skips_then : skips_else) continue;
            begin_block(values_.id(arm));
            write_range(function_.region(arm));
        }
        write_end(end);
    }

    void write_loop(Index index) {
        const Index next = function_[index].link;
        const Index end = function_[next].link;
        const std::uint32_t header = values_.id(index);
        const std::uint32_t entry = values_.block();
        values_.locate(index);
        branch(header);
        const std::size_t outer_continue_target_at = continue_target_at_;
        begin_block(header);
        const std::size_t phis_at = out_.size();
        // NVIDIA's compiler (580) can crash if a boolean phi's next value comes from before the loop or is
        // another of its phis, but not if the loop copies it.
        std::vector<std::pair<std::uint32_t, Ref>> copies;
        for (const Index phi : function_.phis(index)) {
            const RefSpan args = function_.args(phi);
            const bool needs_copy = Range{1, function_.phis(index).last}.contains(args[1]) &&
                                    view_.type(args[1]).lane_kind == TypeKind::Bool;
            const std::uint32_t back =
                needs_copy ? copies.emplace_back(context_.fresh_id(), args[1]).first : values_.word(args[1]);
            InstructionWriter(out_, Op::Phi) << context_.id(function_[phi].type) << values_.id(phi)
                                             << values_.word(args[0]) << entry << back << 0;
            values_.decorate(phi);
        }
        open_header_ = index;

        // Where the body runs on into an empty continue region, its last block can be the continue target.
        const bool runs_on =
            function_.edges(next) == 1 && function_.ends_in_jump(index, next) && next + 2 == end;
        write_range({function_.phis(index).last, runs_on ? next - 1 : next});
        const bool shares_block = runs_on && (open_header_ != 0 || can_be_continue_target_);
        if (!shares_block) {
            if (runs_on) branch(take_edge(next - 1));
            begin_join(next);
        }
        const bool repeats = function_.edges(next) != 0;
        if (repeats) {
            write_range({function_.phis(next).last, end - 1});
            values_.locate(end - 1);
        }
        for (const auto& [copy, value] : copies) {
            InstructionWriter(out_, Op::CopyObject)
                << context_.id(view_.type_of(value)) << copy << values_.word(value);
        }
        finish_header();
        if (shares_block) out_[continue_target_at_] = values_.block();
        if (repeats && view_.can_exit(end - 1)) {
            conditional_branch(end - 1, header, take_edge(end - 1));
        } else {
            branch(header);
        }
        for (std::size_t i = 1; i <= function_.phis(index).size(); ++i)
            out_[phis_at + 7 * i - 1] = values_.block();
        continue_target_at_ = outer_continue_target_at;
        write_end(end);
    }

    void write_switch(Index index) {
        const Index end = function_.end_of(index);
        leave_header();
        values_.locate(index);

        // An empty case needs no block. A phi can tell only one such from the others.
        std::vector<std::pair<Index, std::uint32_t>> cases;
        std::uint32_t default_label = 0;
        std::size_t literals = 0;
        bool can_skip = true;
        for (Index one = index + 1; one != end; one = function_[one].link) {
            const bool skips = can_skip && is_bare(one, end) &&
                               (one == index + 1 || !function_.ends_in_jump(cases.back().first, one));
            if (skips) can_skip = function_.phis(end).empty();
            cases.emplace_back(one, skips ? take_edge(one + 1) : values_.id(one));
            parent(one, 0) = values_.block();
            if (function_.args(one)[0] == Ref::literal(1)) default_label = cases.back().second;
            literals += function_[one].count - 1U;
        }
        if (literals > 16383) throw Unsupported("a switch has more cases than SPIR-V allows");
        InstructionWriter(out_, Op::SelectionMerge)
            << values_.id(end) << values_.word(function_.args(index)[1]);
        {
            InstructionWriter inst(out_, Op::Switch);
            inst << values_.word(function_.args(index)[0]) << default_label;
            for (const auto& [one, label] : cases) {
                for (const Ref value : function_.args(one).subspan(1)) {
                    inst.number(module_, view_.type_of(value), module_.global(value).bits);
                    inst << label;
                }
            }
        }
        for (const auto& [one, label] : cases) {
            if (label == values_.id(end)) continue;
            begin_join(one);
            write_range(function_.region(one));
        }
        write_end(end);
    }

    WriteContext& context_;
    Module& module_;
    const Function& function_;
    View view_;
    spirv::Words out_;
    ValueWriter values_;
    std::vector<Index> parents_at_;  // by marker
    std::vector<std::uint32_t> parents_{0};
    Index open_header_ = 0;
    std::size_t continue_target_at_ = 0;  // in the innermost loop's OpLoopMerge
    bool can_be_continue_target_ = false;
};

}  // namespace

spirv::Words write_function(WriteContext& context, const Function& function) {
    return FunctionWriter(context, function).write();
}

}  // namespace whittle::ir
