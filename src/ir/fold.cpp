#include "ir/fold.hpp"

#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::ir {
namespace {

/// The longest array that an insert is folded into: each insert makes a whole new constant.
constexpr Index kMaxFoldedElements = 256;

Ref type_of(const Module& module, Ref constant) { return module.global(constant).inst.type; }

Ref lane_of(Module& module, Ref constant, Index lane) {
    return module.type(type_of(module, constant)).is_vector() ? module.element(constant, lane) : constant;
}

Ref from_lanes(Module& module, Ref type, RefSpan lanes) {
    if (lanes.empty() || lanes.size() != module.type(type).lanes()) return {};
    if (std::any_of(lanes.begin(), lanes.end(), [](Ref lane) { return !lane; })) return {};
    return lanes.size() == 1 ? lanes[0] : module.intern(Op::ConstantComposite, type, lanes);
}

Refs all_lanes(Module& module, RefSpan constants) {
    Refs lanes;
    for (const Ref constant : constants) {
        const Index count = module.type(type_of(module, constant)).lanes();
        for (Index i = 0; i < count; ++i) lanes.push_back(lane_of(module, constant, i));
    }
    return lanes;
}

Ref fold_lanewise(Module& module, const Node& node) {
    const Type type = module.type(node.type);
    spirv::Scalars args;
    if (node.args.size() > args.size()) return {};
    // Another shader may leave the same expression to the driver, and an invariant output must not show that.
    const bool is_precise = node.attrs.has(Attrs::kNoContraction) || module.wants_exact_floats;
    if (is_precise && traits(node.op).is_approximate) return {};
    Refs lanes;
    for (Index lane = 0; lane < type.lanes(); ++lane) {
        bool has_floats = type.lane_kind == TypeKind::Float;
        for (std::size_t i = 0; i < node.args.size(); ++i) {
            if (!node.args[i].is_global()) return {};
            const Type operand = module.type(type_of(module, node.args[i]));
            const std::optional<std::uint64_t> bits = module.scalar(lane_of(module, node.args[i], lane));
            if (!bits) return {};
            args[i] = {*bits, operand.width};
            has_floats |= operand.lane_kind == TypeKind::Float;
        }
        if (has_floats && !module.has_ieee_floats && node.op != Op::Select) return {};
        const std::optional<std::uint64_t> result = evaluate(node.op, type.width, args);
        if (!result) return {};
        lanes.push_back(module.constant(module.lane_type(node.type), *result));
    }
    return from_lanes(module, node.type, lanes);
}

Ref fold_bitcast(Module& module, const Node& node) {
    const Type from = module.type(type_of(module, node.args[0]));
    const Type to = module.type(node.type);
    if (from.width < 8 || to.width < 8 || from.width * from.lanes() != to.width * to.lanes()) return {};
    std::array<std::uint64_t, kMaxLanes> words{};
    for (Index i = 0; i < from.lanes(); ++i) {
        const std::optional<std::uint64_t> bits = module.scalar(lane_of(module, node.args[0], i));
        if (!bits) return {};
        words[i * from.width / 64] |= *bits << (i * from.width % 64);
    }
    Refs lanes;
    for (Index i = 0; i < to.lanes(); ++i) {
        lanes.push_back(
            module.constant(module.lane_type(node.type), words[i * to.width / 64] >> (i * to.width % 64)));
    }
    return from_lanes(module, node.type, lanes);
}

Ref fold_construct(Module& module, const Node& node) {
    const Type type = module.type(node.type);
    if (type.is_vector()) return from_lanes(module, node.type, all_lanes(module, node.args));
    if (!type.is_aggregate() || type.count == 0 || type.count != node.args.size()) return {};
    return module.intern(Op::ConstantComposite, node.type, node.args);
}

Ref fold_insert(Module& module, Ref part, Ref whole, RefSpan path) {
    if (path.empty()) return part;
    if (!whole || path.size() > 8) return {};
    const Ref type = type_of(module, whole);
    const Index count = module.type(type).count;
    const Index at = module.word(path[0]);
    if (count > kMaxFoldedElements || at >= count) return {};
    Refs elements;
    for (Index i = 0; i < count; ++i) {
        const Ref element = module.element(whole, i);
        elements.push_back(i == at ? fold_insert(module, part, element, path.subspan(1)) : element);
        if (!elements[i]) return {};
    }
    return module.intern(Op::ConstantComposite, type, elements);
}

Ref fold_shuffle(Module& module, const Node& node) {
    const Refs from = all_lanes(module, node.args.first(2));
    if (from.empty()) return {};
    Refs lanes;
    for (const Ref selector : node.args.subspan(2)) {
        const Index at = module.word(selector);
        lanes.push_back(from[at < from.size() ? at : 0]);
    }
    return from_lanes(module, node.type, lanes);
}

Ref fold_any_or_all(Module& module, const Node& node) {
    const bool decisive = node.op == Op::Any;
    bool result = !decisive;
    for (const Ref lane : all_lanes(module, node.args)) {
        const std::optional<std::uint64_t> bits = module.scalar(lane);
        if (!bits) return {};
        if ((*bits != 0) == decisive) result = decisive;
    }
    return module.boolean(result);
}

}  // namespace

Ref fold(Module& module, const Node& node) {
    for (const Ref arg : node.args) {
        if (!arg.is_literal() && !module.is_constant(arg)) return {};
    }
    if (node.args.empty() || !node.args[0].is_global() || node.attrs.extra != 0 ||
        module.type(node.type).is_storage_only) {
        return {};
    }
    if (traits(node.op).is_lanewise) return fold_lanewise(module, node);
    switch (node.op) {
    case Op::CopyObject: return node.args[0];
    case Op::Bitcast: return fold_bitcast(module, node);
    case Op::CompositeConstruct: return fold_construct(module, node);
    case Op::CompositeExtract: {
        Ref part = node.args[0];
        for (const Ref index : node.args.subspan(1)) part = module.element(part, module.word(index));
        return part;
    }
    case Op::CompositeInsert: return fold_insert(module, node.args[0], node.args[1], node.args.subspan(2));
    case Op::VectorShuffle: return fold_shuffle(module, node);
    case Op::Any:
    case Op::All: return fold_any_or_all(module, node);
    default: return fold_formula(module, node);
    }
}

}  // namespace whittle::ir
