#include "ir/module.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::ir {

void malformed(const char* cause) { throw Error(std::string("invalid module: ") + cause); }

void Module::reserve_globals(std::size_t count) {
    globals_.reserve(count);
    types_.reserve(count + 1);
    operands_.reserve(2 * count);
}

Ref Module::add(Op op, Ref type, RefSpan args, std::uint64_t bits) {
    if (args.size() > 0xFFFF - 3) throw Unsupported("a constant would be too long for SPIR-V");
    Global& global = globals_.emplace_back();
    global.inst.op = op;
    global.inst.type = type;
    global.inst.count = static_cast<std::uint16_t>(args.size());
    global.inst.first = static_cast<Index>(operands_.size());
    global.bits = bits;
    operands_.insert(operands_.end(), args.begin(), args.end());
    types_.emplace_back();
    return Ref::global(global_count() - 1);
}

Ref& Module::slot(Op op, Ref type, RefSpan args, std::uint64_t bits) {
    std::uint64_t hash = mix(mix(static_cast<std::uint64_t>(op), std::uint64_t{type.bits()} << 16), bits);
    for (const Ref arg : args) hash = mix(hash, arg.bits());
    for (;; ++hash) {
        Ref& entry = interned_[hash & (interned_.size() - 1)];
        if (!entry) return entry;
        const Global& other = globals_[entry.index()];
        if (other.inst.op == op && other.inst.type == type && other.bits == bits &&
            other.inst.count == args.size() &&
            std::equal(args.begin(), args.end(), operands_.begin() + other.inst.first)) {
            return entry;
        }
    }
}

Ref& Module::slot_of(Ref ref) {
    const Global& known = global(ref);
    return slot(known.inst.op, known.inst.type, {operands_.data() + known.inst.first, known.inst.count},
                known.bits);
}

void Module::make_room() {
    if (interned_count_ * 2 < interned_.size()) return;
    std::vector<Ref> old(std::max<std::size_t>(128, interned_.size() * 4));
    old.swap(interned_);
    for (const Ref ref : old) {
        if (ref) slot_of(ref) = ref;
    }
}

Ref Module::intern(Op op, Ref type, RefSpan args, std::uint64_t bits) {
    make_room();
    Ref& entry = slot(op, type, args, bits);
    if (!entry) {
        entry = add(op, type, args, bits);
        ++interned_count_;
    }
    return entry;
}

void Module::offer(Ref ref) {
    make_room();
    Ref& entry = slot_of(ref);
    if (entry) return;
    entry = ref;
    ++interned_count_;
}

Function& Module::function(Ref ref) {
    if (op(ref) != Op::Function) malformed("an operand is not the function that it should be");
    return functions[global(ref).bits];
}

Ref Module::literal(std::uint32_t word) {
    if (word <= Ref::kMaxIndex) return Ref::literal(word);
    if (wide_literals_.empty() || wide_literals_.back() != word) wide_literals_.push_back(word);
    return Ref::wide_literal(static_cast<Index>(wide_literals_.size() - 1));
}

std::optional<std::uint64_t> Module::common_lane(Ref composite) const {
    const Inst& inst = global(composite).inst;
    if (!type(inst.type).is_vector() || inst.count == 0) return std::nullopt;
    const Ref* lanes = &operands_[inst.first];
    if (std::any_of(lanes, lanes + inst.count, [&](Ref lane) { return lane != lanes[0]; }))
        return std::nullopt;
    return scalar(lanes[0]);
}

Ref Module::constant(Ref type_ref, std::uint64_t bits) {
    const Type info = type(type_ref);
    if (info.lanes() == 0) malformed("a number has a type that is not a scalar or vector");
    if (!info.is_vector()) return intern(Op::Constant, type_ref, {}, bits & lane_mask(info.width));
    std::array<Ref, kMaxLanes> lanes;
    lanes.fill(constant(info.element, bits));
    return intern(Op::ConstantComposite, type_ref, {lanes.data(), info.count});
}

Ref Module::zero(Ref type_ref) {
    return type(type_ref).lanes() != 0 ? constant(type_ref, 0) : intern(Op::ConstantNull, type_ref, {});
}

Ref Module::constant_table(Ref value) {
    const Ref type = pointer_type(StorageClass::Private, global(value).inst.type);
    const Ref table =
        intern(Op::Variable, type, Refs{Ref::literal(static_cast<Index>(StorageClass::Private)), value});
    global(table).is_read_only = global(table).is_new = true;
    return table;
}

Ref Module::element(Ref composite, Index index) {
    if (!composite.is_global()) return {};
    const Inst inst = global(composite).inst;
    const Ref element = element_type(inst.type, index);
    if (!element || type(element).is_storage_only) return {};
    switch (inst.op) {
    case Op::ConstantComposite: return arg(composite, index);
    case Op::ConstantNull: return type(element).kind == TypeKind::Pointer ? Ref() : zero(element);
    case Op::Undef: return undef(element);
    default: return {};
    }
}

}  // namespace whittle::ir
