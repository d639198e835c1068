// Gives equal pointers one spelling, so that value numbering sees them as equal.
//
//   chain(chain(p, 1), 2u)          =>  chain(p, 1, 2)
//   load(chain(read-only v, 2))     =>  extract(load(v), 2)
//   load(chain(constant table, 1))  =>  the element
//
// narrow_accesses undoes the second if no other lane is read. It is not for a buffer whose range may end
// within the vector.
#include "passes/cleanup/peephole.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// SPIR-V's universal limit.
constexpr std::size_t kMaxIndices = 255;

Ref table_element(Builder& builder, Ref pointer) {
    Module& module = builder.module();
    const bool is_chain = builder.is_access_chain(pointer);
    const Ref table = is_chain ? builder.arg(pointer, 0) : pointer;
    if (module.op(table) != Op::Variable || builder.arg_count(table) != 2) return {};
    Ref part = builder.arg(table, 1);
    for (Index i = 1; is_chain && i < builder.arg_count(pointer); ++i) {
        const std::optional<std::uint64_t> index = module.scalar(builder.arg(pointer, i));
        if (!index || *index > Ref::kMaxIndex) return {};
        part = module.element(part, static_cast<Index>(*index));
    }
    return module.is_constant(part) ? part : Ref();
}

}  // namespace

Ref simplify_access_chain(Builder& builder, const Node& node) {
    Module& module = builder.module();
    const Ref base = node.args[0];
    if (node.args.size() == 1 && builder.type_of(base) == node.type)
        return builder.stand_in(base, node.attrs);

    // Constant indices that are in bounds say so themselves.
    if (node.op == Op::InBoundsAccessChain && effect_of(builder, node) == Effect::Pure) {
        return builder.emit(Op::AccessChain, node.type, node.args, node.attrs);
    }

    Refs args{base};
    Attrs attrs = node.attrs;
    if (base.is_local() && builder.op(base) == node.op && builder.attrs(base).extra == 0 &&
        builder.arg_count(base) + node.args.size() - 2 <= kMaxIndices) {
        args = builder.args(base);
        attrs.flags |= builder.attrs(base).only(Attrs::kNonUniform).flags;
    }
    for (const Ref index : node.args.subspan(1)) {
        const std::optional<std::uint64_t> value = module.scalar(index);
        const bool is_word = value && builder.type(index).width == 32;
        args.push_back(is_word ? module.constant(module.int_type(*value >> 31 == 0), *value) : index);
    }
    // A pointer has no precision of its own.
    return builder.keep({node.op, node.type, args, attrs.only(Attrs::kNonUniform)});
}

Ref simplify_load(Builder& builder, const Node& node) {
    Module& module = builder.module();
    const Ref pointer = node.args[0];
    const StorageClass storage = builder.type(pointer).storage;
    if (storage == StorageClass::Private) {
        if (const Ref element = table_element(builder, pointer)) return element;
    }
    if (node.args.size() != 1 || module.type(node.type).lanes() != 1 ||
        !is_open(builder, pointer, Op::AccessChain) || may_be_out_of_range(builder, pointer))
        return {};

    const Refs chain = builder.args(pointer);
    const std::optional<std::uint64_t> lane = module.scalar(chain[chain.size() - 1]);
    if (!lane || chain.size() < 2) return {};
    Ref type = builder.type(chain[0]).element;
    for (std::size_t i = 1; i + 1 < chain.size(); ++i) {
        const Type outer = module.type(type);
        type = outer.kind == TypeKind::Struct
                   ? module.element_type(type, module.scalar(chain[i]).value_or(outer.count))
                   : outer.element;
    }
    if (!module.type(type).is_vector() || *lane >= module.type(type).count) return {};
    const Ref whole = chain.size() == 2 ? chain[0]
                                        : builder.emit(Op::AccessChain, module.pointer_type(storage, type),
                                                       RefSpan(chain).first(chain.size() - 1));
    return builder.emit(
        Op::CompositeExtract, node.type,
        {builder.emit(Op::Load, type, {whole}, node.attrs), Ref::literal(static_cast<Index>(*lane))},
        node.attrs);
}

}  // namespace whittle::passes
