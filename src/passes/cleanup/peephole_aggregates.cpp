// Takes structs, arrays and matrices apart one index at a time; narrow_accesses joins the steps that remain.
//
//   extract(construct(a, b), 1)             =>  b
//   extract(insert(x, s, 0), 1)             =>  extract(s, 1)
//   construct(extract(s, 0), extract(s, 1)) =>  s
#include "passes/cleanup/peephole.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMaxInsertsSkipped = 64;

/// Whether `whole` is a list of its elements.
bool lists_elements(const Builder& builder, Ref whole) {
    return (is_open(builder, whole, Op::CompositeConstruct) ||
            builder.op(whole) == Op::SpecConstantComposite) &&
           builder.type(whole).is_aggregate() && builder.arg_count(whole) == builder.type(whole).count;
}

/// OpCopyLogical is valid only between different types.
Ref copy_logically(Builder& builder, Ref type, Ref value) {
    return builder.type_of(value) == type ? value : builder.emit(Op::CopyLogical, type, {value});
}

Ref simplify_extract(Builder& builder, const Node& node) {
    Module& module = builder.module();
    if (node.args.size() < 2) return {};
    Ref whole = node.args[0];
    const Index at = module.word(node.args[1]);
    const Ref part_type = module.element_type(builder.type_of(whole), at);
    if (!part_type || module.type(part_type).is_storage_only) return {};
    if (node.args.size() > 2) {
        Refs rest{builder.extract(whole, at)};
        rest.append(node.args.subspan(2));
        return builder.emit(node.op, node.type, rest, node.attrs);
    }

    for (Index i = 0; i < kMaxInsertsSkipped && is_open(builder, whole, Op::CompositeInsert); ++i) {
        if (builder.arg_count(whole) < 3) return {};
        if (module.word(builder.arg(whole, 2)) == at) {
            if (builder.arg_count(whole) == 3) return builder.arg(whole, 0);
            Refs deeper{builder.arg(whole, 0), builder.extract(builder.arg(whole, 1), at)};
            deeper.append(builder.args(whole, 3));
            return builder.emit(Op::CompositeInsert, node.type, deeper);
        }
        whole = builder.arg(whole, 1);
    }
    if (lists_elements(builder, whole)) return builder.arg(whole, at);
    if (const Ref element = module.element(whole, at)) return element;
    if (is_open(builder, whole, Op::CopyLogical)) {
        return copy_logically(builder, node.type, builder.extract(builder.arg(whole, 0), at));
    }
    return builder.keep({node.op, node.type, Refs{whole, node.args[1]}, node.attrs});
}

/// The aggregate of `type` that `part` is element `at` of, or none.
Ref origin_of(const Builder& builder, Ref part, Ref type, Index at) {
    const bool matches = is_open(builder, part, Op::CompositeExtract) && builder.arg_count(part) == 2 &&
                         builder.arg(part, 1) == Ref::literal(at) &&
                         builder.type_of(builder.arg(part, 0)) == type;
    return matches ? builder.arg(part, 0) : Ref();
}

Ref simplify_construct(Builder& builder, const Node& node) {
    Module& module = builder.module();
    const auto count = static_cast<Index>(node.args.size());
    if (count == 0 || count != module.type(node.type).count) return {};
    const auto is_undefined = [&](Ref part) { return builder.op(part) == Op::Undef; };
    if (std::all_of(node.args.begin(), node.args.end(), is_undefined)) return module.undef(node.type);

    Ref origin = origin_of(builder, node.args[0], node.type, 0);
    if (!origin) origin = origin_of(builder, node.args.back(), node.type, count - 1);
    Index changes = 0;
    Index changed = 0;
    bool is_constant = true;
    for (Index i = 0; i < count; ++i) {
        if (is_undefined(node.args[i])) continue;
        is_constant &= module.is_constant(node.args[i]);
        if (origin && origin_of(builder, node.args[i], node.type, i) == origin) continue;
        ++changes;
        changed = i;
    }
    if (origin && changes == 0) return origin;
    if (origin && changes == 1) {
        return builder.keep({Op::CompositeInsert, node.type,
                             Refs{node.args[changed], origin, Ref::literal(changed)}, node.attrs});
    }
    if (!is_constant) return {};
    Refs parts;
    for (const Ref part : node.args) {
        if (is_undefined(part) && builder.type(part).lanes() == 0) return {};
        parts.push_back(is_undefined(part) ? module.zero(builder.type_of(part)) : part);
    }
    return module.intern(Op::ConstantComposite, node.type, parts);
}

Ref simplify_insert(Builder& builder, const Node& node) {
    if (node.args.size() != 3) return {};
    const Ref whole = node.args[1];
    const Index at = builder.module().word(node.args[2]);
    const Index count = builder.module().type(node.type).count;
    if (at >= count) return {};
    if (origin_of(builder, node.args[0], node.type, at) == whole) return whole;
    if (is_open(builder, whole, Op::CompositeInsert) && builder.arg_count(whole) == 3 &&
        builder.arg(whole, 2) == node.args[2]) {
        return builder.emit(node.op, node.type, {node.args[0], builder.arg(whole, 1), node.args[2]},
                            node.attrs);
    }
    if (count > kMaxLanes || (!lists_elements(builder, whole) && !builder.module().element(whole, 0)))
        return {};
    Refs parts;
    for (Index i = 0; i < count; ++i) parts.push_back(i == at ? node.args[0] : builder.extract(whole, i));
    return builder.emit(Op::CompositeConstruct, node.type, parts, node.attrs);
}

Ref simplify_logical_copy(Builder& builder, const Node& node) {
    const Ref value = node.args[0];
    if (is_open(builder, value, Op::CopyLogical))
        return copy_logically(builder, node.type, builder.arg(value, 0));
    if (!lists_elements(builder, value)) return {};
    const Refs parts = builder.args(value);
    for (Index i = 0; i < parts.size(); ++i) {
        if (builder.type_of(parts[i]) != builder.module().element_type(node.type, i)) return {};
    }
    return builder.emit(Op::CompositeConstruct, node.type, parts);
}

}  // namespace

Ref simplify_aggregate(Builder& builder, const Node& node) {
    if (node.op == Op::CompositeExtract) return simplify_extract(builder, node);
    if (!builder.module().type(node.type).is_aggregate()) return {};
    if (node.op == Op::CompositeConstruct) return simplify_construct(builder, node);
    return node.op == Op::CompositeInsert ? simplify_insert(builder, node)
                                          : simplify_logical_copy(builder, node);
}

}  // namespace whittle::passes
