// The part of Builder that makes values: folding, the peephole, and value numbering.
#include "ir/builder.hpp"

#include "ir/fold.hpp"
#include "support/error.hpp"

#include <bit>
#include <utility>

namespace whittle::ir {
namespace {

/// How deep one rewrite may lead to others.
constexpr Index kMaxPeepholeDepth = 24;

std::uint64_t hash_of(const Node& node, Index link) {
    std::uint64_t hash = mix(static_cast<std::uint64_t>(node.op) << 32 | node.type.bits(), link);
    if (traits(node.op).is_commutative)
        return mix(hash, mix(1, node.args[0].bits()) + mix(1, node.args[1].bits()));
    for (const Ref arg : node.args) hash = mix(hash, arg.bits());
    return hash;
}

}  // namespace

Builder::Builder(Module& module, Function& function, Peephole* peephole, std::size_t expected_size)
    : View(module, function), out_(function), peephole_(peephole) {
    const std::size_t room = expected_size + expected_size / 4 + 8;
    out_.code.reserve(room);
    out_.operands.reserve(room * 2);
    notes_.resize(expected_size + 8);
    is_open_.reserve(room / 4 + 8);
    numbers_.resize(std::bit_ceil(expected_size / 4 + 16));
    vars_.reserve(16);
    frames_.reserve(4);
    out_.code.emplace_back();
    is_open_.push_back(0);
    vars_.emplace_back();
    frames_.emplace_back();
    open_scope();
}

Index Builder::append(const Node& node, Effect effect) {
    if (node.args.size() > 0xFFFF / 2 - 3) throw Unsupported("an instruction would be too long for SPIR-V");
    return append(
        Inst{node.op, static_cast<std::uint16_t>(node.args.size()), node.type, 0, 0, 0, node.attrs, effect},
        node.args.data());
}

Index Builder::append_control(Op op, std::initializer_list<Ref> args) {
    return append({op, {}, {args.begin(), args.size()}, {}}, Effect::Control);
}

inline bool Builder::equals(Index index, const Node& node, Index link) const {
    const Inst& other = out_[index];
    if (other.op != node.op || other.type != node.type || other.count != node.args.size() ||
        other.attrs != node.attrs || other.link != link) {
        return false;
    }
    const RefSpan args = out_.args(index);
    for (std::size_t i = 0; i < args.size(); ++i) {
        if (args[i] != node.args[i])
            return traits(node.op).is_commutative && args[0] == node.args[1] && args[1] == node.args[0];
    }
    return true;
}

Index Builder::append_numbered(const Node& node, Effect effect, Index link) {
    const Index index = append(node, effect);
    out_.code[index].link = link;
    return index;
}

Index& Builder::number_slot(const Node& node, Index link) {
    for (std::uint64_t hash = hash_of(node, link);; ++hash) {
        Index& entry = numbers_[hash & (numbers_.size() - 1)];
        if (entry == 0 || equals(entry, node, link)) return entry;
    }
}

Ref Builder::number_in_table(const Node& node, Effect effect, Index link) {
    if (number_count_ * 2 >= numbers_.size()) {
        std::vector<Index> old(numbers_.size() * 2);
        old.swap(numbers_);
        number_count_ = 0;
        for (const Index index : old) {
            if (index == 0 || is_open_[notes_[index].scope] == 0) continue;
            const Inst& inst = out_[index];
            number_slot({inst.op, inst.type, out_.args(index), inst.attrs}, inst.link) = index;
            ++number_count_;
        }
    }
    Index& entry = number_slot(node, link);
    if (entry != 0 && is_open_[notes_[entry].scope] != 0) return known(Ref::local(entry));
    if (entry == 0) ++number_count_;
    entry = append_numbered(node, effect, link);
    return Ref::local(entry);
}

/// An equal instruction has the same latest operand. Looking among that one's users touches memory that was
/// just used, where a table would miss the cache; only what has no such operand, or too many rivals, needs
/// the table.
Ref Builder::number(const Node& node, Effect effect, Index link) {
    Index latest = 0;
    for (const Ref arg : node.args) {
        if (arg.is_local()) latest = std::max(latest, arg.index());
    }
    Index users = 0;
    for (Index user = notes_[latest].first_user; user != 0; user = notes_[user].next_user, ++users) {
        if (equals(user, node, link) && is_open_[notes_[user].scope] != 0) return known(Ref::local(user));
    }
    if (latest == 0 || users == kMaxListedUsers) return number_in_table(node, effect, link);
    const Index index = append_numbered(node, effect, link);
    notes_[index].next_user = std::exchange(notes_[latest].first_user, index);
    return Ref::local(index);
}

bool Builder::may_simplify(const Node& node) const {
    return peephole_ != nullptr && peephole_depth_ < kMaxPeepholeDepth && node.attrs.extra == 0 &&
           !module().type(node.type).is_storage_only;
}

Ref Builder::simplify(const Node& node) {
    if (!node.args.empty() && node.args[0].is_global()) {
        if (const Ref folded = fold(module(), node)) return folded;
    }
    if (!may_simplify(node)) return {};
    ++peephole_depth_;
    Ref result = peephole_->simplify(*this, node);
    if (!result && advisor_ != nullptr) result = advisor_->advise(node);
    --peephole_depth_;
    return result;
}

Ref Builder::emit(const Node& node) {
    const OpTraits& op = traits(node.op);
    if (op.is_commutative && !keeps_all_ && !node.args[0].is_local() && node.args[1].is_local()) {
        return emit(node.op, node.type, {node.args[1], node.args[0]}, node.attrs);
    }
    const Effect effect = effect_of(*this, node);
    if (effect <= Effect::Partial && !keeps_all_) {
        if (const Ref simpler = simplify(node)) return simpler;
    }
    if (effect <= Effect::Convergent && !keeps_all_) return number(node, effect);
    if (node.op == Op::AssumeTrueKHR) learn(node.args[0], true);
    if (op.is_terminator) reachable_ = false;
    return Ref::local(append(node, effect));
}

Ref Builder::advise_again(const Inst& inst, RefSpan args) {
    const Node node{inst.op, inst.type, args, inst.attrs};
    if (inst.effect > Effect::Partial || !traits(inst.op).is_lanewise || !may_simplify(node)) return {};
    ++peephole_depth_;
    const Ref advice = advisor_->advise(node);
    --peephole_depth_;
    return advice;
}

Ref Builder::declare(Op op, Ref type, Attrs attrs, Index name) {
    const Index index = append({op, type, {}, attrs}, Effect::Control);
    out_.code[index].link = name;
    return Ref::local(index);
}

Ref Builder::extract(Ref composite, Index index) {
    return emit(Op::CompositeExtract, module().element_type(type_of(composite), index),
                {composite, Ref::literal(index)});
}

Ref Builder::stand_in(Ref value, Attrs wanted) {
    if (!wanted.has(Attrs::kNonUniform) || attrs(value).has(Attrs::kNonUniform) || !value.is_local())
        return value;
    return emit(Op::CopyObject, type_of(value), {value}, wanted.only(Attrs::kNonUniform));
}

void Builder::learn(Ref condition, bool value, bool is_part) {
    if (keeps_all_ || !condition.is_local() || known(condition) != condition) return;
    if (advisor_ != nullptr && !is_part) lessons_.push_back({condition, value, top().scope, out_.size()});
    const Ref fact = module().boolean(value);
    notes_[condition.index()].fact = fact;
    notes_[condition.index()].fact_scope = top().scope;
    if (op(condition) != (value ? Op::LogicalAnd : Op::LogicalOr) || peephole_depth_ >= kMaxPeepholeDepth)
        return;
    ++peephole_depth_;
    learn(arg(condition, 0), value, true);
    learn(arg(condition, 1), value, true);
    --peephole_depth_;
}

}  // namespace whittle::ir
