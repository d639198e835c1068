// Turns a function's blocks into nested regions, by walking its edges from the entry.
//
// While a construct is open, the blocks that end its regions have a role; a branch to one is a jump. A branch
// to any other block just reads on. Each SPIR-V phi is a variable of the builder, set on each edge.
#include "ir/read_instruction.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <utility>

namespace whittle::ir {
namespace {

using spirv::Instruction;

enum class Role : std::uint8_t { None, IfEnd, Break, Continue, Header, Case };

struct Target {
    Role role = Role::None;
    Index scope = 0;
};

struct Block {
    Index id = 0;
    Index first = 0;  // offsets of: the instruction after the label, the merge instruction, the terminator
    Index merge = 0;
    Index last = 0;
    Range phis;
    Index predecessors = 0;  // that can be reached, back edges aside
    Index counted_from = 0;
    bool is_loop = false;
    bool is_read = false;
    Target target;
};

struct Phi {
    Instruction inst;
    Var var{};
    Index cursor = 3;  // where the last parent was found: they mostly come in order
};

struct Scope {
    Op op = Op::Nop;
    Label label;
    Block* next = nullptr;  // where an If's arms meet, or the case that the current one falls into
    bool has_continued = false;
};

[[noreturn]] void unstructured(const Block& block) {
    throw Unsupported("its control flow is not structured at block %" + std::to_string(block.id));
}

class FunctionReader {
public:
    FunctionReader(ReadContext& context, Function& function, std::size_t words)
        : context_(context),
          builder_(context.module, function, context.options.peephole, words / 4),
          reader_(context, builder_) {
        if (context.options.is_literal) builder_.keep_all();
    }

    void read(spirv::Binary::Iterator at, Function& function) {
        const Instruction header = *at;
        for (++at; (*at).op == Op::FunctionParameter || (*at).op == Op::Line || (*at).op == Op::NoLine;
             ++at) {
            reader_.read(*at);
        }
        if (function.size() != context_.module.global(context_.module.arg(function.self, 1)).inst.count) {
            header.fail("has parameters that do not match its type");
        }
        find_blocks(at);
        function.is_import = blocks_.empty();
        if (function.is_import) return;
        count_predecessors();
        read_region(&blocks_[0]);
        for (const Block& block : blocks_) context_.blocks[block.id] = 0;
    }

private:
    Instruction at(Index offset) const { return *context_.binary.at(offset); }

    static bool ends_block(Op op) {
        return op == Op::Branch || op == Op::BranchConditional || op == Op::Switch ||
               traits(op).is_terminator;
    }

    void find_blocks(spirv::Binary::Iterator it) {
        bool inside = false;
        for (; (*it).op != Op::FunctionEnd; ++it) {
            const Instruction inst = *it;
            if (inst.op == Op::Unknown) spirv::mark_id_operands(inst, context_.is_id);
            if (inst.op == Op::Label) {
                if (inside) inst.fail("begins a block before the last one has ended");
                Block& block = blocks_.emplace_back();
                block.id = context_.checked(inst, inst.word(1));
                block.first = inst.offset + static_cast<Index>(inst.words.size());
                block.phis.first = block.phis.last = static_cast<Index>(phis_.size());
                context_.blocks[block.id] = static_cast<Index>(blocks_.size());
                inside = true;
            } else if (!inside) {
                if (inst.op != Op::Line && inst.op != Op::NoLine && inst.op != Op::ExtInst)
                    inst.fail("is outside any block");
            } else if (inst.op == Op::Phi) {
                phis_.push_back({inst});
                ++blocks_.back().phis.last;
            } else if (inst.op == Op::SelectionMerge || inst.op == Op::LoopMerge) {
                blocks_.back().merge = inst.offset;
                blocks_.back().is_loop = inst.op == Op::LoopMerge;
            } else if (ends_block(inst.op)) {
                blocks_.back().last = inst.offset;
                inside = false;
            }
        }
        if (inside) (*it).fail("comes before the last block has ended");
    }

    Block& block_at(const Instruction& inst, std::size_t word) {
        const Index number = context_.blocks[context_.checked(inst, inst.word(word))];
        if (number == 0)
            inst.fail("names %" + std::to_string(inst.word(word)) +
                      ", which is not a block of this function");
        return blocks_[number - 1];
    }

    /// The words that each case of a switch takes. Its selector has no value yet when this is first needed,
    /// but the wrong size would make literals stand where labels should.
    Index case_words(const Instruction& inst) const {
        if ((inst.words.size() - 3) % 3 != 0) return 2;
        if ((inst.words.size() - 3) % 2 != 0) return 3;
        for (std::size_t i = 4; i < inst.words.size(); i += 2) {
            if (inst.words[i] >= context_.blocks.size() || context_.blocks[inst.words[i]] == 0) return 3;
        }
        return 2;
    }

    void count_predecessors() {
        std::vector<Block*> pending{&blocks_[0]};
        while (!pending.empty()) {
            Block& from = *pending.back();
            pending.pop_back();
            const Instruction inst = at(from.last);
            const auto edge = [&](std::size_t word) {
                Block& to = block_at(inst, word);
                if (&to == &blocks_[0]) inst.fail("branches to the entry block");
                if (to.counted_from == from.id || (to.is_loop && &to <= &from)) return;
                to.counted_from = from.id;
                if (++to.predecessors == 1) pending.push_back(&to);
            };
            if (inst.op == Op::Branch) edge(1);
            if (inst.op == Op::BranchConditional || inst.op == Op::Switch) edge(2);
            if (inst.op == Op::BranchConditional) edge(3);
            if (inst.op != Op::Switch) continue;
            const Index step = case_words(inst);
            for (std::size_t i = 2 + step; i < inst.words.size(); i += step) edge(i);
        }
    }

    void pass_phis(const Block& from, const Block& to) {
        for (const Index index : to.phis) {
            Phi& phi = phis_[index];
            const auto size = static_cast<Index>(phi.inst.words.size());
            for (Index tries = 3; phi.inst.word(phi.cursor + 1) != from.id; tries += 2) {
                if (tries > size)
                    phi.inst.fail("has no value for its predecessor %" + std::to_string(from.id));
                phi.cursor = phi.cursor + 2 < size ? phi.cursor + 2 : 3;
            }
            if (phi.var == Var{}) {
                const Attrs attrs = context_.attrs_of(context_.checked(phi.inst, phi.inst.word(2)));
                phi.var = builder_.make_var(context_.result_type(phi.inst), attrs);
            }
            builder_.set(phi.var, reader_.value(phi.inst, phi.inst.word(phi.cursor)));
        }
    }

    void retire_phis(const Block& block) {
        for (const Index index : block.phis) builder_.retire(phis_[index].var);
    }

    // Each of the next functions returns the block with which the region goes on, or null if it has ended.

    Block* branch(const Block& from, Block& to) {
        pass_phis(from, to);
        return arrive(to);
    }

    Block* arrive(Block& to) {
        const Target target = to.target;
        if (target.role == Role::Break || target.role == Role::Continue) {
            const Label label{scopes_[target.scope].label.depth, target.role == Role::Continue};
            if (!builder_.is_direct(label) || scopes_[target.scope].has_continued) unstructured(to);
            builder_.jump(label);
            return nullptr;
        }
        if (target.role == Role::Header) return back_edge(to, context_.module.boolean(true), false);
        const bool in_arm = !scopes_.empty() && scopes_.back().op == Op::If;
        if (target.role == Role::None && (to.predecessors < 2 || !in_arm)) return &to;

        // The natural end of an arm or a case. Arms may meet before their merge block, or have none of their
        // own.
        Scope& scope = scopes_.back();
        const bool falls_through = target.role == Role::Case && target.scope + 1 == scopes_.size();
        if ((!in_arm && !falls_through) || (scope.next != nullptr && scope.next != &to)) unstructured(to);
        scope.next = &to;
        return nullptr;
    }

    Block* back_edge(const Block& header, Ref condition, bool negate) {
        if (header.target.scope + 1 != scopes_.size()) unstructured(header);
        if (!scopes_.back().has_continued) builder_.begin_continue();
        scopes_.back().has_continued = true;
        builder_.repeat(condition, negate);
        return nullptr;
    }

    void read_region(Block* block) {
        while (block != nullptr) {
            if (block->is_read) unstructured(*block);
            block->is_read = true;
            block = block->is_loop ? read_loop(*block) : read_block(*block);
        }
    }

    Block* read_block(Block& block) {
        reader_.begin_block();
        for (const Index index : block.phis) {
            const Phi& phi = phis_[index];
            if (phi.var == Var{}) phi.inst.fail("is in a block with no predecessor");
            reader_.define(phi.inst,
                           builder_.stand_in(builder_.get(phi.var), context_.attrs_of(phi.inst.word(2))));
        }
        if (!block.is_loop) retire_phis(block);
        auto it = context_.binary.at(block.first);
        for (Instruction inst = *it; inst.offset != block.last; inst = *++it) {
            if (inst.op != Op::Phi && inst.op != Op::SelectionMerge && inst.op != Op::LoopMerge)
                reader_.read(inst);
        }
        const Instruction last = at(block.last);
        if (last.op == Op::Branch) return branch(block, block_at(last, 1));
        if (last.op == Op::BranchConditional) return read_conditional(block, last);
        if (last.op == Op::Switch) return read_switch(block, last);
        reader_.read(last);
        return nullptr;
    }

    /// Gives `block` a role in the innermost construct, and returns the one it had.
    Target cast(Block& block, Role role) {
        return std::exchange(block.target, {role, static_cast<Index>(scopes_.size() - 1)});
    }

    Block* close(Block* next) {
        builder_.end();
        scopes_.pop_back();
        return builder_.reachable() ? next : nullptr;
    }

    /// Goes on with the block at which a construct has ended. It may end the construct around that, too.
    Block* resume(Block* block) {
        return block == nullptr || block->target.role == Role::None ? block : arrive(*block);
    }

    Block* read_conditional(const Block& block, const Instruction& inst) {
        const Ref condition = reader_.value(inst, inst.word(1));
        Block& yes = block_at(inst, 2);
        Block& no = block_at(inst, 3);
        const bool has_merge = block.merge != 0 && !block.is_loop;
        if (&yes == &no && !has_merge) return branch(block, yes);
        for (const bool negate : {false, true}) {
            Block& taken = negate ? no : yes;
            Block& other = negate ? yes : no;
            if (taken.target.role != Role::Header) continue;
            if (other.target.role != Role::Break || other.target.scope != taken.target.scope)
                unstructured(block);
            pass_phis(block, taken);
            pass_phis(block, other);
            return back_edge(taken, condition, negate);
        }
        for (const bool negate : {false, true}) {
            Block& taken = negate ? no : yes;
            Block& other = negate ? yes : no;
            const bool is_exit = taken.target.role == Role::Break ||
                                 (taken.target.role == Role::Continue && other.target.role != Role::Break);
            if (has_merge || !is_exit) continue;
            builder_.begin_if(condition, negate);
            branch(block, taken);
            builder_.begin_else();
            builder_.end();
            return branch(block, other);
        }

        Block* merge = has_merge ? &block_at(at(block.merge), 1) : nullptr;
        const Ref control = has_merge ? context_.module.literal(at(block.merge).word(2)) : Ref::literal(0);
        scopes_.push_back({Op::If, builder_.begin_if(condition, false, control)});
        const Target role = has_merge ? cast(*merge, Role::IfEnd) : Target{};
        read_region(branch(block, yes));
        builder_.begin_else();
        read_region(branch(block, no));
        if (has_merge) merge->target = role;
        Block* next = close(scopes_.back().next);
        return next == nullptr || next == merge || has_merge ? resume(next) : rejoin(*next);
    }

    /// The arms of a conditional with no merge block have met at `block`, which other edges may lead to as
    /// well.
    Block* rejoin(Block& block) {
        return block.predecessors > 2 || block.target.role != Role::None ? arrive(block) : &block;
    }

    Block* read_loop(Block& header) {
        const Instruction inst = at(header.merge);
        spirv::mark_id_operands(inst, context_.is_id);
        Block& merge = block_at(inst, 1);
        Block& next = block_at(inst, 2);
        Refs control;
        for (const std::uint32_t word : inst.words.subspan(3))
            control.push_back(context_.module.literal(word));
        std::vector<Var> carried;
        for (const Index index : header.phis) carried.push_back(phis_[index].var);
        if (std::count(carried.begin(), carried.end(), Var{}) != 0 || &merge == &header || &merge == &next) {
            inst.fail("does not head a well-formed loop");
        }

        scopes_.push_back({Op::Loop, builder_.begin_loop(control, carried)});
        const Target merge_role = cast(merge, Role::Break);
        const Target next_role = cast(next, Role::Continue);
        cast(header, Role::Header);
        read_region(read_block(header));
        next.target = next_role;
        if (!scopes_.back().has_continued) {
            builder_.begin_continue();
            scopes_.back().has_continued = true;
            if (builder_.reachable()) read_region(&next);
        }
        retire_phis(header);
        header.target = {};
        merge.target = merge_role;
        return resume(close(&merge));
    }

    struct Case {
        Block* block;
        std::vector<Ref> values;
        bool is_own = false;  // its block belongs to this switch, and is not the target of an exit
        bool is_read = false;
    };

    /// The default comes first. `number` is the position of each block's case.
    std::vector<Case> group_cases(const Instruction& inst, Ref type,
                                  std::map<const Block*, std::size_t>& number) {
        Module& module = context_.module;
        if (module.type(type).kind != TypeKind::Int) inst.fail("has a selector that is not an integer");
        const Index step = module.type(type).width == 64 ? 3 : 2;
        std::vector<Case> cases{{&block_at(inst, 2), {}}};
        number[cases[0].block] = 0;
        for (std::size_t i = 3; i < inst.words.size(); i += step) {
            Block* block = &block_at(inst, i + step - 1);
            const auto [entry, is_new] = number.emplace(block, cases.size());
            if (is_new) cases.push_back({block, {}});
            const std::uint64_t bits = inst.word(i) | (step == 3 ? std::uint64_t{inst.word(i + 1)} << 32 : 0);
            if (entry->second != 0) cases[entry->second].values.push_back(module.constant(type, bits));
        }
        return cases;
    }

    Block* read_switch(const Block& block, const Instruction& inst) {
        if (block.merge == 0 || block.is_loop) unstructured(block);
        Block& merge = block_at(at(block.merge), 1);
        const Ref selector = reader_.value(inst, inst.word(1));
        std::map<const Block*, std::size_t> number;
        std::vector<Case> cases = group_cases(inst, builder_.type_of(selector), number);
        for (Case& one : cases) {
            one.is_own = one.block != &merge && one.block->target.role == Role::None;
            if (one.is_own) pass_phis(block, *one.block);
        }
        scopes_.push_back(
            {Op::Switch, builder_.begin_switch(selector, context_.module.literal(at(block.merge).word(2)))});
        const Target merge_role = cast(merge, Role::Break);
        for (const Case& one : cases) {
            if (one.is_own) cast(*one.block, Role::Case);
        }
        // A case that another falls into is read right after that one. The default is written last where it
        // can be.
        for (std::size_t i = 1; i <= cases.size(); ++i) {
            Case* one = &cases[i % cases.size()];
            if (one->is_own && one->block->predecessors > 1) continue;
            while (one != nullptr) {
                if (std::exchange(one->is_read, true)) unstructured(*one->block);
                builder_.begin_case(one == &cases[0], one->values);
                if (one->is_own) one->block->target = {};
                read_region(one->is_own ? one->block : branch(block, *one->block));
                const Block* next = std::exchange(scopes_.back().next, nullptr);
                one = next != nullptr ? &cases[number[next]] : nullptr;
            }
        }
        if (std::any_of(cases.begin(), cases.end(), [](const Case& one) { return !one.is_read; }))
            unstructured(block);
        merge.target = merge_role;
        return resume(close(&merge));
    }

    ReadContext& context_;
    Builder builder_;
    InstructionReader reader_;
    std::vector<Block> blocks_;
    std::vector<Phi> phis_;
    std::vector<Scope> scopes_;
};

}  // namespace

spirv::Binary::Iterator read_function(ReadContext& context, spirv::Binary::Iterator at) {
    const Instruction header = *at;
    auto last = at;
    while (last != context.binary.end() && (*last).op != Op::FunctionEnd) ++last;
    if (last == context.binary.end()) header.fail("has no OpFunctionEnd: the module is truncated");
    Function& function = context.module.function(context.value(header, header.word(2)));
    FunctionReader(context, function, (*last).offset - header.offset).read(at, function);
    return ++last;
}

}  // namespace whittle::ir
