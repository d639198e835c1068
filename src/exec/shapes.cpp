#include "exec/shapes.hpp"

#include "support/error.hpp"

namespace whittle::exec {

using spirv::Decoration;

namespace {

constexpr std::size_t kMaxCells = 1U << 20;

}  // namespace

Index Shapes::parameter(Ref type, Index index) const {
    const std::uint64_t value = module_.scalar(module_.arg(type, index)).value_or(kMaxCells + 1);
    if (value > kMaxCells) throw Unsupported("a type has a size that is too large, or cannot be worked out");
    return static_cast<Index>(value);
}

std::optional<SharedMatrix> Shapes::shared_matrix(Ref type) const {
    if (module_.op(type) != Op::TypeCooperativeMatrixKHR) return std::nullopt;
    const bool is_of_subgroup = parameter(type, 1) == static_cast<Index>(spirv::Scope::Subgroup);
    const SharedMatrix matrix{parameter(type, 2), parameter(type, 3),
                              is_of_subgroup ? std::min(group_size, kMatrixSubgroup) : group_size,
                              is_of_subgroup};
    const std::uint64_t elements = std::uint64_t{matrix.rows} * matrix.columns;
    if (elements == 0 || elements > kMaxCells)
        throw Unsupported("a cooperative matrix is empty, or has more than a million elements");
    return matrix;
}

ir::Type Shapes::type(Ref type_ref) const {
    ir::Type result = module_.type(type_ref);
    if (const std::optional<SharedMatrix> matrix = shared_matrix(type_ref)) {
        result.kind = TypeKind::Array;
        result.count = matrix->length();
        result.element = module_.arg(type_ref, 0);
    }
    return result;
}

Ref Shapes::element_type(Ref composite, Index index) const {
    return shared_matrix(composite) ? module_.arg(composite, 0) : module_.element_type(composite, index);
}

Index Shapes::opaque_words(Ref type) const {
    const Op op = module_.op(type);
    // Older grammars lack these two.
    const std::string_view name = spirv::info(op).name;
    if (name == "TypeTensorLayoutNV") return static_cast<Index>(LayoutRow::Clamp) * parameter(type, 0) + 1;
    if (name == "TypeTensorViewNV") return static_cast<Index>(ViewRow::Clip) * parameter(type, 0) + 4;
    if (op == Op::TypeSampledImage) return 2;
    return op == Op::TypeImage || op == Op::TypeSampler || op == Op::TypeRayQueryKHR ? 1 : 0;
}

const Cells& Shapes::cells(Ref type_ref) {
    if (const auto found = cells_.find(type_ref.bits()); found != cells_.end()) return found->second;
    const ir::Type type = this->type(type_ref);
    Cells result;
    if (type.lanes() == 1) {
        result = {{0, type.kind, type.width}};
    } else if (type.kind == TypeKind::Pointer || module_.op(type_ref) == Op::TypeAccelerationStructureKHR) {
        result = {{0, TypeKind::Int, 64}};
    } else if (const Index words = opaque_words(type_ref)) {
        for (Index i = 0; i < words; ++i) result.push_back({i, TypeKind::Int, 32});
    } else if (type.is_vector() || type.kind == TypeKind::Struct ||
               (type.is_aggregate() && type.count != 0)) {
        for (Index i = 0; i < type.count; ++i) {
            const Index first = result.empty() ? 0 : result.back().slot + result.back().slots();
            for (const Cell cell : cells(element_type(type_ref, i)))
                result.push_back({first + cell.slot, cell.kind, cell.width});
            if (result.size() > kMaxCells) throw Unsupported("a value has more than a million scalars");
        }
    } else if (module_.op(type_ref) == Op::TypeFloat) {
        throw Unsupported(
            "the executor has only IEEE 754's floats, and no bfloat16 or floats of 8 bits or fewer");
    } else if (type.kind != TypeKind::Void) {
        throw Unsupported(std::string("cannot hold a value of Op") + spirv::info(module_.op(type_ref)).name);
    }
    return cells_[type_ref.bits()] = std::move(result);
}

Index Shapes::slots(Ref type) {
    const Cells& all = cells(type);
    return all.empty() ? 0 : all.back().slot + all.back().slots();
}

Index Shapes::first_cell(Ref type, Index element) {
    if (module_.type(type).kind != TypeKind::Struct)
        return element * static_cast<Index>(cells(this->type(type).element).size());
    Index first = 0;
    for (Index i = 0; i < element; ++i)
        first += static_cast<Index>(cells(module_.element_type(type, i)).size());
    return first;
}

std::uint32_t Shapes::stride(Ref type_ref, Strides strides) const {
    const ir::Type type = module_.type(type_ref);
    if (type.is_vector()) return strides.is_row_major ? strides.matrix : type.width / 8U;
    if (type.kind == TypeKind::Matrix)
        return strides.is_row_major ? module_.type(type.element).width / 8U : strides.matrix;
    return decorations.find(type_ref, Decoration::ArrayStride).value_or(0);
}

std::uint32_t Shapes::member_offset(Ref type, Index member) const {
    return decorations.find(type, Decoration::Offset, member).value_or(0);
}

Strides Shapes::member_strides(Ref type, Index member) const {
    if (module_.type(ir::innermost_type(module_, module_.element_type(type, member))).kind !=
        TypeKind::Matrix)
        return {};
    return {decorations.find(type, Decoration::MatrixStride, member).value_or(0),
            decorations.find(type, Decoration::RowMajor, member).has_value()};
}

void Shapes::list_offsets(Ref type_ref, Strides strides, std::uint32_t base,
                          std::vector<std::uint32_t>& offsets) const {
    const ir::Type type = module_.type(type_ref);
    if (!type.is_vector() && !type.is_aggregate()) return offsets.push_back(base);
    const std::uint32_t step = type.kind == TypeKind::Struct ? 0 : stride(type_ref, strides);
    for (Index i = 0; i < type.count; ++i) {
        if (type.kind == TypeKind::Struct) {
            list_offsets(module_.element_type(type_ref, i), member_strides(type_ref, i),
                         base + member_offset(type_ref, i), offsets);
        } else {
            list_offsets(type.element, strides, base + i * step, offsets);
        }
    }
}

}  // namespace whittle::exec
