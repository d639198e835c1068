#include "passes/cleanup/peephole.hpp"

#include "spirv/binary.hpp"

#include <cmath>

namespace whittle::passes {

using namespace ir;

namespace {

/// The scalar in every lane of `value`, if it is built from one.
Ref splat_of(const Builder& builder, Ref value) {
    if (!is_open(builder, value, Op::CompositeConstruct) || builder.arg_count(value) == 0 ||
        builder.arg_count(value) != builder.type(value).lanes())
        return {};
    const Refs lanes = builder.args(value);
    return std::all_of(lanes.begin(), lanes.end(), [&](Ref lane) { return lane == lanes[0]; }) ? lanes[0]
                                                                                               : Ref();
}

Ref simplify_select(Builder& builder, const Node& node) {
    Module& module = builder.module();
    const Ref condition = node.args[0];
    const Ref yes = node.args[1];
    const Ref no = node.args[2];
    const Ref splat = splat_of(builder, condition);
    if (const std::optional<std::uint64_t> fixed =
            module.splat_value(splat ? builder.known(splat) : condition)) {
        return *fixed != 0 ? yes : no;
    }
    if (yes == no || builder.op(no) == Op::Undef) return yes;
    if (builder.op(yes) == Op::Undef) return no;
    if (is_open(builder, condition, Op::LogicalNot)) {
        return builder.emit(Op::Select, node.type, {builder.arg(condition, 0), no, yes}, node.attrs);
    }
    // `a < b || c` is a select on `a >= b`, whose other side is `a < b`.
    for (const bool side : {false, true}) {
        const Ref value = side ? yes : no;
        if (builder.type_of(value) != builder.type_of(condition) || !value.is_local() ||
            !traits(builder.op(value)).is_comparison ||
            builder.emit(Op::LogicalNot, node.type, {value}) != condition)
            continue;
        return builder.emit(side ? Op::LogicalAnd : Op::LogicalOr, node.type, {value, side ? no : yes},
                            node.attrs);
    }
    if (splat && module.version >= spirv::version_word(1, 4)) {
        return builder.emit(Op::Select, node.type, {splat, yes, no}, node.attrs);
    }
    const Index lanes = builder.type(condition).lanes();
    if (!module.is_constant(condition) || lanes < 2) return {};
    Refs shuffle{yes, no};
    for (Index i = 0; i < lanes; ++i) {
        shuffle.push_back(Ref::literal(module.scalar(module.element(condition, i)) == 0U ? lanes + i : i));
    }
    return builder.emit(Op::VectorShuffle, node.type, shuffle, node.attrs);
}

Ref simplify_bitcast(Builder& builder, const Node& node) {
    const Ref value = node.args[0];
    if (builder.type_of(value) == node.type) return value;
    if (!is_open(builder, value, Op::Bitcast)) return {};
    // Each total width must divide the other, so the casts merge only if one keeps the number of lanes.
    const Ref origin = builder.arg(value, 0);
    const Index from = builder.type(origin).lanes();
    const Index to = builder.module().type(node.type).lanes();
    const Index between = builder.type(value).lanes();
    if (from == 0 || to == 0 || (from != between && to != between && from != to)) return {};
    return builder.emit(Op::Bitcast, node.type, {origin}, node.attrs);
}

/// iadd(bitcast(x), y) => iadd(x, y), where the cast changes only the signedness
Ref skip_sign_casts(Builder& builder, const Node& node) {
    Refs args(node.args);
    bool changed = false;
    for (Ref& arg : args) {
        if (!is_open(builder, arg, Op::Bitcast) || builder.attrs(arg).has(Attrs::kRelaxed)) continue;
        const Ref origin = builder.arg(arg, 0);
        const Type type = builder.type(origin);
        // Relaxed precision narrows a value by its signedness.
        if (type.lane_kind != TypeKind::Int || type.width != builder.type(arg).width ||
            node.attrs.has(Attrs::kRelaxed) || builder.attrs(origin).has(Attrs::kRelaxed)) {
            continue;
        }
        arg = origin;
        changed = true;
    }
    return changed ? builder.emit(node.op, node.type, args, node.attrs) : Ref();
}

/// x / 4.0 => x * 0.25: exact where the divisor is a power of two, and it and its reciprocal are normal
/// numbers
Ref multiply_by_reciprocal(Builder& builder, const Node& node) {
    Module& module = builder.module();
    const Type type = module.type(node.type);
    if (!module.is_constant(node.args[1]) || !module.has_ieee_floats || type.lane_kind != TypeKind::Float)
        return {};
    for (Index i = 0; i < type.lanes(); ++i) {
        const std::optional<std::uint64_t> bits =
            module.scalar(type.is_vector() ? module.element(node.args[1], i) : node.args[1]);
        int exponent = 0;
        if (!bits || std::fabs(std::frexp(decode_float(*bits, type.width), &exponent)) != 0.5) return {};
        if (std::abs(exponent - 1) > (type.width == 16 ? 14 : 126)) return {};
    }
    const Ref reciprocal = builder.emit(
        Op::FDiv, node.type, {module.constant(node.type, encode_float(1, type.width)), node.args[1]});
    return builder.emit(Op::FMul, node.type, {node.args[0], reciprocal}, node.attrs);
}

Ref simplify_by_shape(Builder& builder, const Node& node) {
    const Module& module = builder.module();
    switch (node.op) {
    case Op::CopyObject: return node.args[0];
    case Op::Bitcast: return simplify_bitcast(builder, node);
    case Op::Select: return simplify_select(builder, node);
    case Op::Load: return simplify_load(builder, node);
    case Op::VectorShuffle:
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: return simplify_vector(builder, node);
    case Op::CompositeExtract:
        return builder.type(node.args[0]).is_vector() ? simplify_vector(builder, node)
                                                      : simplify_aggregate(builder, node);
    case Op::CompositeConstruct:
    case Op::CompositeInsert:
        return module.type(node.type).is_vector() ? simplify_vector(builder, node)
                                                  : simplify_aggregate(builder, node);
    case Op::CopyLogical: return simplify_aggregate(builder, node);
    case Op::Image: {
        const Ref image =
            is_open(builder, node.args[0], Op::SampledImage) ? builder.arg(node.args[0], 0) : Ref();
        return builder.type_of(image) == node.type ? image : Ref();
    }
    case Op::Transpose:
        return is_open(builder, node.args[0], Op::Transpose) ? builder.arg(node.args[0], 0) : Ref();
    case Op::MatrixTimesVector:
        if (!is_open(builder, node.args[0], Op::Transpose)) return {};
        return builder.emit(Op::VectorTimesMatrix, node.type, {node.args[1], builder.arg(node.args[0], 0)},
                            node.attrs);
    case Op::VectorTimesMatrix:
        if (!is_open(builder, node.args[1], Op::Transpose)) return {};
        return builder.emit(Op::MatrixTimesVector, node.type, {builder.arg(node.args[1], 0), node.args[0]},
                            node.attrs);
    case Op::FDiv: return multiply_by_reciprocal(builder, node);
    case Op::VectorTimesScalar: {
        const Type type = module.type(node.type);
        if (!module.has_ieee_floats || !type.is_vector() ||
            module.splat_value(node.args[0]) != encode_float(1, type.width))
            return {};
        return builder.emit(Op::CompositeConstruct, node.type, std::vector<Ref>(type.count, node.args[1]),
                            node.attrs);
    }
    case Op::FMul:
        for (const std::size_t side : {1U, 0U}) {
            if (const Ref scalar = splat_of(builder, node.args[side])) {
                return builder.emit(Op::VectorTimesScalar, node.type, {node.args[1 - side], scalar},
                                    node.attrs);
            }
        }
        return {};
    default: return traits(node.op).ignores_sign ? skip_sign_casts(builder, node) : Ref();
    }
}

}  // namespace

Ref peephole(Builder& builder, const Node& node) {
    if (node.op == Op::AccessChain || node.op == Op::InBoundsAccessChain)
        return simplify_access_chain(builder, node);
    return node.attrs.pinned() ? Ref() : simplify_by_shape(builder, node);
}

}  // namespace whittle::passes
