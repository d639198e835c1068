#include "passes/bits/synthesis/word_graph.hpp"

#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

namespace whittle::passes {

using analysis::Bounds;
using ir::Op;

namespace {

/// Making a node takes about as long as this many steps of a walk.
constexpr unsigned kWorkOfNode = 4;
constexpr unsigned kPriceOfLookup = 4;
constexpr std::uint8_t kFarthestFromLookup = 6;

std::size_t hash_of(const WordNode& node) {
    std::uint64_t hash = ir::mix(static_cast<std::uint64_t>(node.op), node.bits);
    for (const Id arg : node.args) hash = ir::mix(hash, arg);
    return hash;
}

bool is_shift(Op op) {
    return op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic;
}

}  // namespace

bool WordGraph::knows(Op op) {
    static const std::vector<std::uint8_t> is_known = [] {
        using enum Op;
        std::vector<std::uint8_t> table(spirv::kOpCount);
        for (std::size_t i = 0; i < table.size(); ++i)
            table[i] = is_shift(static_cast<Op>(i)) || analysis::mirrored(static_cast<Op>(i)) != Nop ? 1 : 0;
        // clang-format off
        for (const Op other : {IAdd, ISub, IMul, SNegate, UDiv, BitwiseAnd, BitwiseOr, BitwiseXor, Not, BitCount,
                               Select, BitReverse, BitFieldInsert, BitFieldUExtract, BitFieldSExtract, GlslUMin,
                               GlslUMax, GlslUClamp, GlslSMin, GlslSMax, GlslSClamp, IEqual, INotEqual,
                               LogicalNot, LogicalNotEqual, LogicalAnd, LogicalOr})
            // clang-format on
            table[static_cast<std::size_t>(other)] = 1;
        return table;
    }();
    return is_known[static_cast<std::size_t>(op)] != 0;
}

Id WordGraph::find(const WordNode& node) const {
    Id id = buckets_[hash_of(node) & (buckets_.size() - 1)];
    for (; id != 0; id = marks_[id].next) {
        const WordNode& other = nodes_[id];
        if (other.op == node.op && other.args == node.args && other.bits == node.bits &&
            other.is_bool == node.is_bool && (node.op != WordNode::kNarrowed || other.bounds == node.bounds))
            break;
    }
    return id;
}

Id WordGraph::add(WordNode node) {
    for (const Id arg : node.args) {
        const std::uint8_t since = nodes_[arg].since_lookup;
        if (since != 0 && since < kFarthestFromLookup && node.op != WordNode::kLookup)
            node.since_lookup = std::max<std::uint8_t>(node.since_lookup, since + 1);
    }
    work_ += kWorkOfNode;
    nodes_.push_back(node);
    marks_.emplace_back();
    const bool grows = nodes_.size() > buckets_.size();
    if (grows) buckets_.assign(4 * buckets_.size(), 0);
    for (Id id = grows ? 1 : size() - 1; id < size(); ++id)
        marks_[id].next = std::exchange(buckets_[hash_of(nodes_[id]) & (buckets_.size() - 1)], id);
    return size() - 1;
}

Id WordGraph::input(Word name, bool is_bool, bool is_defined) {
    const WordNode node{WordNode::kInput, {}, name, is_bool, is_defined, 0, 0, analysis::anything(Word{})};
    const Id found = find(node);
    return found != 0 ? found : add(node);
}

Id WordGraph::constant(Word bits, bool is_bool) {
    const WordNode node{Op::Constant, {}, bits, is_bool, true, 0, 0, analysis::exactly(bits)};
    const Id found = find(node);
    return found != 0 ? found : add(node);
}

Id WordGraph::narrowed(Id id, const Bounds& bounds) {
    if (value(id)) return id;
    const WordNode& old = nodes_[id];
    const WordNode node{WordNode::kNarrowed,
                        {id},
                        0,
                        false,
                        old.is_defined,
                        0,
                        old.depth + 1,
                        tighten(both(old.bounds, bounds))};
    const Id found = find(node);
    return found != 0 ? found : add(node);
}

Id WordGraph::shift(Id id, int by) {
    return with(by < 0 ? Op::ShiftRightLogical : Op::ShiftLeftLogical, id, static_cast<Word>(std::abs(by)));
}

Word WordGraph::add_table(WordTable table) {
    tables_.push_back(std::move(table));
    return static_cast<Word>(tables_.size() - 1);
}

Id WordGraph::look_up(Word table, const std::array<Id, 4>& indices) {
    const WordTable& read = tables_[table];
    WordNode node{WordNode::kLookup, indices, table, false, true, 1, 0, analysis::exactly(read.entries[0])};
    if (const Id found = find(node)) return found;
    for (std::size_t i = 0; i < read.sizes.size(); ++i) {
        if (i == indices.size() || indices[i] == 0 || bounds(indices[i]).high >= read.sizes[i]) return 0;
        node.is_defined &= nodes_[indices[i]].is_defined;
        node.depth = std::max(node.depth, nodes_[indices[i]].depth + 1);
    }
    for (const Word entry : read.entries) node.bounds = either(node.bounds, analysis::exactly(entry));
    return add(node);
}

std::optional<Word> WordGraph::evaluate(const WordNode& node, const std::array<Word, 4>& operands) const {
    if (node.op == Op::Constant) return node.bits;
    if (node.op == WordNode::kNarrowed) return operands[0];
    if (node.op == WordNode::kLookup) {
        const WordTable& read = tables_[node.bits];
        std::size_t at = 0;
        for (std::size_t i = 0; i < read.sizes.size(); ++i) {
            if (operands[i] >= read.sizes[i]) return std::nullopt;
            at = at * read.sizes[i] + operands[i];
        }
        return read.entries[at];
    }
    spirv::Scalars values;
    for (std::size_t i = 0; i < values.size() && node.args[i] != 0; ++i)
        values[i] = {operands[i], nodes_[node.args[i]].is_bool ? 1U : 32U};
    const std::optional<std::uint64_t> result = spirv::evaluate(node.op, node.is_bool ? 1 : 32, values);
    return result ? std::optional(static_cast<Word>(*result)) : std::nullopt;
}

Id WordGraph::simplify(Op op, Id a, Id b, Id c) {
    if (op == Op::Select) return b == c || value(a) == 1U ? b : value(a) ? c : 0;
    if (op == Op::BitFieldUExtract && value(b) == 0U && value(c))
        return with(Op::BitwiseAnd, a, analysis::shl(1, *value(c)) - 1);
    if (op == Op::ISub && value(b)) return with(Op::IAdd, a, 0 - *value(b));
    if (!value(b)) return 0;
    const Word k = *value(b);
    if (k == 0 && (is_shift(op) || op == Op::IAdd || op == Op::BitwiseOr || op == Op::BitwiseXor)) return a;
    if (op == Op::IMul && std::has_single_bit(k)) return shift(a, std::countr_zero(k));
    if (op == Op::BitwiseAnd && (possible(a) & ~k) == 0) return a;

    // A shift and a mask that apply_machine_rules would join are priced as one.
    if (!has_bit_fields() || !value(arg(a, 1))) return 0;
    const bool masks_last = op == Op::BitwiseAnd && this->op(a) == Op::ShiftRightLogical;
    if (!masks_last && (op != Op::ShiftRightLogical || this->op(a) != Op::BitwiseAnd)) return 0;
    const Word place = masks_last ? *value(arg(a, 1)) : k;
    const Word field =
        masks_last ? k & analysis::lshr(~Word{0}, place) : analysis::lshr(*value(arg(a, 1)), k);
    if (field == 0 || (field & (field + 1)) != 0) return 0;
    const Id count = constant(static_cast<Word>(std::popcount(field)));
    return make(Op::BitFieldUExtract, arg(a, 0), constant(place), count);
}

Id WordGraph::make(Op op, Id a, Id b, Id c, Id d) {
    ++work_;
    const ir::OpTraits& traits = ir::traits(op);
    if (traits.is_commutative && (value(a) || (!value(b) && b < a))) std::swap(a, b);
    WordNode node{op, {a, b, c, d}};
    node.is_bool = traits.is_comparison || nodes_[op == Op::Select ? b : a].is_bool;
    if (const Id found = find(node)) return found;
    if (const Id simpler = simplify(op, a, b, c)) return simpler;

    std::array<Bounds, 4> known{};
    std::array<Word, 4> values{};
    bool is_constant = true;
    for (std::size_t i = 0; i < node.args.size() && node.args[i] != 0; ++i) {
        const WordNode& operand = nodes_[node.args[i]];
        known[i] = operand.bounds;
        values[i] = operand.bits;
        is_constant &= operand.op == Op::Constant;
        node.is_defined &= operand.is_defined;
        node.depth = std::max(node.depth, operand.depth + 1);
    }
    if (const std::optional<Word> folded = is_constant ? evaluate(node, values) : std::nullopt)
        return constant(*folded, node.is_bool);
    node.bounds = node.is_bool ? analysis::anything(Word{}) : tighten(analysis::bounds_of(op, known));
    if (op == Op::IMul && value(b)) {
        Word reached = analysis::carries_of_product(possible(a), *value(b));
        for (Word rest = *value(b); rest != 0; rest &= rest - 1)
            reached |= possible(a) << std::countr_zero(rest);
        node.bounds.zeros |= ~reached;
    }
    if (node.bounds.low == node.bounds.high) return constant(node.bounds.low);

    const bool is_clamp = op == Op::GlslUClamp || op == Op::GlslSClamp;
    const std::size_t last = d != 0 ? 3 : 2;
    if (is_shift(op) || op == Op::UDiv) {
        node.is_defined &= op == Op::UDiv ? known[1].low != 0 : known[1].high < 32;
    } else if (is_clamp) {
        node.is_defined &= known[1].high <= known[2].low && known[2].high < 0x80000000;
    } else if (traits.has_gaps) {
        node.is_defined &= std::uint64_t{known[last - 1].high} + known[last].high <= 32;
    }
    return add(node);
}

unsigned WordGraph::price(const WordNode& node) const {
    if (node.replacement != 0 || node.args[0] == 0 || node.op == WordNode::kNarrowed) return 0;
    // One by a constant becomes a product, and perhaps a shift.
    if (node.op == Op::UDiv) return !value(node.args[1]) ? 8 : bounds(node.args[0]).high <= 0xFFFF ? 1 : 2;
    return node.op == WordNode::kLookup ? kPriceOfLookup : price(node.op, machine_);
}

unsigned WordGraph::price(Op op, Machine machine) {
    if (machine == Machine::Literal) return 1;
    switch (op) {
    case Op::IMul:
    case Op::BitFieldUExtract:
    case Op::BitFieldSExtract: return 2;
    case Op::BitFieldInsert: return 3;
    case Op::BitCount:
    case Op::BitReverse:
    case Op::GlslFindILsb:
    case Op::GlslFindUMsb: return 4;
    default: return 1;
    }
}

template <class Visit>
void WordGraph::walk(Id id, const Visit& visit) {
    if (!visit(id)) return;
    for (pending_.assign(1, id); !pending_.empty(); ++work_) {
        const WordNode& node = nodes_[pending_.back()];
        pending_.pop_back();
        for (const Id operand : node.replacement != 0 ? std::array<Id, 4>{node.replacement} : node.args) {
            if (operand != 0 && op(operand) != Op::Constant && visit(operand)) pending_.push_back(operand);
        }
    }
}

void WordGraph::hold(Id id, std::uint32_t times) {
    walk(id, [&](Id at) { return std::exchange(marks_[at].uses, uses(at) + (at == id ? times : 1)) == 0; });
}

void WordGraph::release(Id id, std::uint32_t times) {
    walk(id, [&](Id at) { return (marks_[at].uses -= at == id ? times : 1) == 0; });
}

unsigned WordGraph::cost(std::span<const Id> ids) {
    unsigned total = 0;
    ++stamp_;
    const auto add_price = [&](Id at) {
        if (uses(at) != 0 || std::exchange(marks_[at].stamp, stamp_) == stamp_) return false;
        total += price(nodes_[at]);
        return true;
    };
    for (const Id id : ids) walk(id, add_price);
    return total;
}

bool WordGraph::replace(Id id, Id by) {
    bool is_circular = false;
    ++stamp_;
    walk(by, [&](Id at) {
        is_circular |= at == id;
        return at > id && std::exchange(marks_[at].stamp, stamp_) != stamp_;
    });
    if (!is_circular) nodes_[id].replacement = by;
    return !is_circular;
}

}  // namespace whittle::passes
