// The part of Module that describes and makes types.
#include "ir/module.hpp"

namespace whittle::ir {
namespace {

void describe_scalar(Type& type, TypeKind kind, std::uint32_t width) {
    const bool usual = width == 16 || width == 32 || width == 64 || (kind == TypeKind::Int && width == 8);
    type.is_plain = usual;
    type.is_storage_only = !usual;
    if (!usual) return;
    type.kind = type.lane_kind = kind;
    type.width = static_cast<std::uint8_t>(width);
}

void inherit(Type& whole, const Type& part) {
    whole.is_plain &= part.is_plain;
    whole.is_storage_only |= part.is_storage_only;
    whole.is_ordered |= part.is_ordered;
}

}  // namespace

Type& Module::describe_type(Ref ref) {
    const Inst inst = global(ref).inst;
    Type result;
    result.kind = TypeKind::Other;
    const auto sequence = [&](TypeKind kind, std::uint64_t count) {
        result.kind = kind;
        result.element = arg(ref, 0);
        result.count = count <= Ref::kMaxIndex ? static_cast<Index>(count) : 0;
        result.is_plain = true;
        inherit(result, type(result.element));
        return type(result.element);
    };
    switch (inst.op) {
    case Op::TypeVoid: result.kind = TypeKind::Void; break;
    case Op::TypeBool:
        result.kind = result.lane_kind = TypeKind::Bool;
        result.width = 1;
        result.is_plain = true;
        break;
    case Op::TypeInt:
        describe_scalar(result, TypeKind::Int, word(arg(ref, 0)));
        result.is_signed = word(arg(ref, 1)) != 0;
        break;
    case Op::TypeFloat:
        // A second operand names another encoding than IEEE 754's.
        describe_scalar(result, TypeKind::Float, inst.count == 1 ? word(arg(ref, 0)) : 0);
        break;
    case Op::TypeVector: {
        const Type lane = sequence(TypeKind::Vector, word(arg(ref, 1)));
        if (lane.lanes() != 1 || result.count < 2 || result.count > kMaxLanes) {
            result.kind = TypeKind::Other;
            break;
        }
        result.lane_kind = lane.kind;
        result.width = lane.width;
        result.is_signed = lane.is_signed;
        break;
    }
    case Op::TypeMatrix:
        if (!sequence(TypeKind::Matrix, word(arg(ref, 1))).is_vector() || result.count < 2 ||
            result.count > 4) {
            result.kind = TypeKind::Other;
        }
        break;
    case Op::TypeArray:
        result.is_buffer_block = sequence(TypeKind::Array, scalar(arg(ref, 1)).value_or(0)).is_buffer_block;
        break;
    case Op::TypeRuntimeArray:
        result.is_buffer_block = sequence(TypeKind::Array, 0).is_buffer_block;
        result.is_plain = false;
        break;
    case Op::TypeStruct:
        result.kind = TypeKind::Struct;
        result.count = inst.count;
        result.is_plain = true;
        for (Index i = 0; i < inst.count; ++i) {
            // A member that is not declared yet is a physical pointer, which is plain.
            if (arg(ref, i)) inherit(result, type(arg(ref, i)));
        }
        break;
    case Op::TypePointer:
        result.kind = TypeKind::Pointer;
        result.storage = static_cast<StorageClass>(word(arg(ref, 0)));
        result.element = arg(ref, 1);
        result.is_plain = result.storage == StorageClass::PhysicalStorageBuffer;
        break;
    case Op::TypeImage:
    case Op::TypeSampler:
    case Op::TypeSampledImage:
    case Op::TypeAccelerationStructureKHR: result.kind = TypeKind::Handle; break;
    case Op::TypeCooperativeMatrixKHR:
    case Op::TypeCooperativeMatrixNV: result.is_plain = type(arg(ref, 0)).is_plain; break;
    default: break;
    }
    return types_[ref.index() + 1] = result;
}

void Module::count_elements(Ref array) {
    const std::uint64_t count = scalar(arg(array, 1)).value_or(0);
    types_[checked(array) + 1].count = count <= Ref::kMaxIndex ? static_cast<Index>(count) : 0;
}

Ref Module::element_type(Ref composite, std::uint64_t index) const {
    const Type info = type(composite);
    if ((!info.is_vector() && !info.is_aggregate()) || index >= info.count) return {};
    return info.kind == TypeKind::Struct ? arg(composite, static_cast<Index>(index)) : info.element;
}

Ref Module::lane_type(Ref type_ref) const {
    const Type info = type(type_ref);
    return info.is_vector() ? info.element : type_ref;
}

Ref Module::intern_type(Op op, std::initializer_list<Ref> args) {
    const Ref ref = intern(op, {}, {args.begin(), args.size()});
    if (type(ref).kind == TypeKind::None) describe_type(ref);
    return ref;
}

Ref Module::bool_type() {
    if (!bool_type_) bool_type_ = intern_type(Op::TypeBool, {});
    return bool_type_;
}

Ref Module::int_type(bool is_signed) {
    const Index signedness = is_signed ? 1 : 0;
    Ref& cached = int_types_[signedness];
    if (!cached) cached = intern_type(Op::TypeInt, {Ref::literal(32), Ref::literal(signedness)});
    return cached;
}

Ref Module::vector_type(Ref lane, Index lanes) {
    return lanes == 1 ? lane : intern_type(Op::TypeVector, {lane, Ref::literal(lanes)});
}

Ref Module::pair_type(Ref member) {
    // A struct of the module's own may have decorations.
    for (const Ref pair : pair_types_) {
        if (arg(pair, 0) == member) return pair;
    }
    describe_type(pair_types_.emplace_back(add(Op::TypeStruct, {}, Refs{member, member})));
    return pair_types_.back();
}

Ref Module::pointer_type(StorageClass storage, Ref pointee) {
    return intern_type(Op::TypePointer, {literal(static_cast<std::uint32_t>(storage)), pointee});
}

}  // namespace whittle::ir
