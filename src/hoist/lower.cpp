// The part of Lowering that reads blocks and computes values.
#include "hoist/lower.hpp"

#include "ir/formulas.hpp"
#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::hoist {

using namespace ir;
using spirv::Decoration;

namespace {

constexpr Index kMaxCells = 256;
constexpr Index kMaxTypeDepth = 16;

/// Whether the operands have the shapes that a formula expects, which only validation would have checked.
bool suits_formula(Op op, std::span<const Cells> args, std::span<const Index> rows) {
    const std::size_t a = args.front().size();
    const std::size_t b = args.back().size();
    const auto is_pair = [&](bool fits) { return args.size() == 2 && fits; };
    switch (op) {
    case Op::Transpose: return rows[0] != 0;
    case Op::GlslDeterminant:
    case Op::GlslMatrixInverse: return a == std::size_t{rows[0]} * rows[0] && rows[0] <= 4;
    case Op::MatrixTimesScalar: return is_pair(b == 1);
    case Op::MatrixTimesVector: return is_pair(a == rows[0] * b);
    case Op::VectorTimesMatrix: return is_pair(a == rows.back());
    case Op::MatrixTimesMatrix: return is_pair(a == std::size_t{rows[0]} * rows.back());
    case Op::OuterProduct: return is_pair(true);
    case Op::GlslLength:
    case Op::GlslNormalize: return true;
    case Op::GlslCross: return is_pair(a == 3 && b == 3);
    case Op::GlslFaceForward:
    case Op::GlslRefract:
        return args.size() == 3 && args[1].size() == a && b == (op == Op::GlslRefract ? 1 : a);
    default: return is_pair(a == b);
    }
}

}  // namespace

std::optional<spirv::DescriptorPlace> place_of(const Decorations& decorations, Ref variable) {
    const std::optional<std::uint32_t> binding = decorations.find(variable, Decoration::Binding);
    if (!binding) return std::nullopt;
    return spirv::DescriptorPlace{decorations.find(variable, Decoration::DescriptorSet).value_or(0),
                                  *binding};
}

Sources find_sources(const Module& module, const Decorations& decorations,
                     std::span<const spirv::DescriptorPlace> also) {
    Sources sources;
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref variable = Ref::global(i);
        if (module.op(variable) != Op::Variable) continue;
        const Type pointer = module.type(module.global(variable).inst.type);
        const Type block = module.type(pointer.element);
        const auto place = pointer.storage == StorageClass::PushConstant ? spirv::kPushPlace
                                                                         : place_of(decorations, variable);
        if (!place || block.kind != TypeKind::Struct) continue;
        if (place == spirv::kPushPlace || std::ranges::count(also, *place) != 0 ||
            (pointer.storage == StorageClass::Uniform && !block.is_buffer_block))
            sources[variable.bits()] = *place;
    }
    return sources;
}

Lowering::Lowering(Maker& maker, const View& view, const Decorations& decorations, const Sources& sources,
                   bool keeps_floats)
    : maker_(maker),
      view_(view),
      module_(view.module()),
      decorations_(decorations),
      sources_(sources),
      nesting_(view.function()),
      keeps_floats_(keeps_floats),
      values_(view.function().size()) {}

/// How many cells a type has; 0 for one that has too many, or holds something else.
Index Lowering::size_of(Ref type_ref, Index depth) const {
    const Type type = module_.type(type_ref);
    if (type.lanes() != 0) return type.width == 32 || type.lane_kind == TypeKind::Bool ? type.lanes() : 0;
    if (!type.is_aggregate() || depth > kMaxTypeDepth || type.count > kMaxCells) return 0;
    const auto [known, is_new] = sizes_.try_emplace(type_ref.bits(), 0);
    Index size = 0;
    for (Index i = 0; is_new && i < type.count; ++i) {
        const Index part = size_of(module_.element_type(type_ref, i), depth + 1);
        if (part == 0) return 0;
        size += part;
    }
    return known->second += size <= kMaxCells ? size : 0;
}

Cells Lowering::cells(Ref value) const {
    if (value.is_local()) return values_[value.index()];
    const Index size = module_.is_constant(value) ? size_of(view_.type_of(value)) : 0;
    if (size == 0) return {};
    if (module_.op(value) != Op::ConstantComposite)
        return Cells(size, maker_.constant(static_cast<std::uint32_t>(module_.scalar(value).value_or(0))));
    Cells all;
    for (const Ref part : view_.args(value)) {
        if (size_of(view_.type_of(part)) >= size && view_.arg_count(value) > 1) return {};
        if (view_.type_of(part).index() >= view_.type_of(value).index()) return {};
        const Cells own = padded(part);
        all.insert(all.end(), own.begin(), own.end());
    }
    return all.size() == size ? all : Cells{};
}

Cell Lowering::cell(Ref value, Index lane) const {
    const Cells all = cells(value);
    return all.size() == 1 ? all[0] : lane < all.size() ? all[lane] : Cell::Unknown;
}

Cells Lowering::padded(Ref value) const {
    Cells all = cells(value);
    all.resize(size_of(view_.type_of(value)), Cell::Unknown);
    return all;
}

bool Lowering::step_into(Part& part, Index index) const {
    const Type type = module_.type(part.type);
    std::optional<std::uint64_t> stride;
    if (type.kind == TypeKind::Struct) {
        stride = decorations_.find(part.type, Decoration::Offset, index);
        part.matrix_stride = decorations_.find(part.type, Decoration::MatrixStride, index).value_or(0);
        part.is_row_major = decorations_.find(part.type, Decoration::RowMajor, index).has_value();
    } else if (type.kind == TypeKind::Array) {
        stride = decorations_.find(part.type, Decoration::ArrayStride);
    } else if (type.is_vector() != part.is_row_major || (type.is_vector() && part.matrix_stride == 0)) {
        stride = 4;
    } else if (part.matrix_stride != 0) {
        stride = part.matrix_stride;
    }
    part.offset += stride.value_or(0) * (type.kind == TypeKind::Struct ? 1 : index);
    part.type = module_.element_type(part.type, index);
    return stride && part.type && part.offset < Ref::kMaxIndex;
}

bool Lowering::locate(Ref pointer, Part& part, Index depth) {
    if (!view_.is_access_chain(pointer)) {
        part.type = view_.type(pointer).element;
        return pointer.is_global();
    }
    if (depth > kMaxTypeDepth || !locate(view_.arg(pointer, 0), part, depth + 1)) return false;
    for (const Ref operand : view_.args(pointer, 1)) {
        const std::optional<std::uint32_t> index = maker_.value(cell(operand));
        const Index count = module_.type(part.type).count;
        was_out_of_bounds_ = index && count != 0 && *index >= count;
        if (!index || !step_into(part, *index)) return false;
    }
    return true;
}

void Lowering::read(spirv::DescriptorPlace place, const Part& part, Cells& out) {
    const Type type = module_.type(part.type);
    if (type.lanes() == 1 && type.width == 32)
        return out.push_back(maker_.load(place, static_cast<std::uint32_t>(part.offset)));
    for (Index i = 0; i < type.count; ++i) {
        Part inner = part;
        if (step_into(inner, i)) read(place, inner, out);
    }
}

Cells Lowering::load(Ref pointer) {
    const auto source = sources_.find(view_.root(pointer).bits());
    Part part;
    Cells result;
    if (source != sources_.end() && locate(pointer, part, 0) && size_of(part.type) != 0)
        read(source->second, part, result);
    return result;
}

/// For the instructions that only rearrange scalars, some of which may be unknown.
Cells Lowering::move(Ref value) {
    const Op op = view_.op(value);
    const Refs args = view_.args(value);
    Cells all;
    for (const Ref arg : args) {
        if (arg.is_literal()) break;
        const Cells own = padded(arg);
        if (own.empty()) return {};
        all.insert(all.end(), own.begin(), own.end());
    }
    const auto pick = [&](std::size_t at) { return at < all.size() ? all[at] : Cell::Unknown; };
    if (op == Op::VectorShuffle) {
        Cells result;
        for (const Ref lane : view_.args(value, 2)) result.push_back(pick(module_.word(lane)));
        return result;
    }
    if (op == Op::VectorExtractDynamic) {
        Cell result = pick(0);
        for (Index i = 1; i + 1 < all.size(); ++i) {
            const Cell is_it = maker_.apply(Op::IEqual, {all.back(), maker_.constant(i)});
            result = maker_.apply(Op::Select, {is_it, all[i], result});
        }
        return {result};
    }
    if (op != Op::CompositeExtract && op != Op::CompositeInsert) return all;

    const Index whole = op == Op::CompositeInsert ? 1 : 0;
    Ref type = view_.type_of(view_.arg(value, whole));
    std::size_t first = 0;
    for (const Ref step : view_.args(value, whole + 1)) {
        if (!module_.element_type(type, module_.word(step))) return {};
        for (Index i = 0; i < module_.word(step); ++i) first += size_of(module_.element_type(type, i));
        type = module_.element_type(type, module_.word(step));
    }
    Cells result = whole == 1 ? padded(args[1]) : Cells(size_of(type));
    for (std::size_t i = 0; i < size_of(type); ++i)
        result.at(whole * first + i) = pick(whole == 1 ? i : first + i);
    return result;
}

Cells Lowering::formula(Ref value) {
    const Op op = view_.op(value);
    std::vector<Cells> args;
    std::vector<Index> rows;
    for (const Ref arg : view_.args(value)) {
        if (args.emplace_back(cells(arg)).empty()) return {};
        rows.push_back(view_.type(arg).kind == TypeKind::Matrix ? module_.type(view_.type(arg).element).count
                                                                : 0);
    }
    if (args.empty()) return {};
    const Formulas<Cell> formulas = maker_.formulas();
    Cells result;
    switch (op) {
    case Op::Any:
    case Op::All:
        result = {args[0][0]};
        for (const Cell lane : args[0])
            result[0] = op == Op::Any ? maker_.either(result[0], lane) : maker_.both(result[0], lane);
        return result;
    case Op::GlslUnpackUnorm4x8:
    case Op::GlslUnpackUnorm2x16:
        for (Index at = 0, bits = op == Op::GlslUnpackUnorm4x8 ? 8 : 16; at < 32; at += bits) {
            const Cell field =
                maker_.apply(Op::BitFieldUExtract, {args[0][0], maker_.constant(at), maker_.constant(bits)});
            result.push_back(maker_.apply(
                Op::FDiv, {maker_.apply(Op::ConvertUToF, {field}), maker_.number((1 << bits) - 1)}));
        }
        return result;
    default: break;
    }
    if (!suits_formula(op, args, rows)) return {};
    if (op == Op::UMulExtended || op == Op::SMulExtended || op == Op::IAddCarry || op == Op::ISubBorrow) {
        const Op low = op == Op::IAddCarry ? Op::IAdd : op == Op::ISubBorrow ? Op::ISub : Op::IMul;
        result = formulas.each(low, args[0], args[1]);
        const Cells high = op == Op::IAddCarry
                               ? formulas.each(Op::ULessThan, result, args[0])
                               : formulas.each(low == Op::ISub ? Op::ULessThan : op, args[0], args[1]);
        result.insert(result.end(), high.begin(), high.end());
        return result;
    }
    return formulas
        .expand(
            op, [&](Index i) { return args.at(i); }, [&](Index i) { return rows.at(i); })
        .value_or(Cells{});
}

/// Under `precise`, what a device may compute in its own way is left to it, as in folding.
bool Lowering::may_compute(Ref value) const {
    const Op op = view_.op(value);
    const auto is_float = [&](Ref part) {
        return view_.type(part).lane_kind == TypeKind::Float || view_.type(part).kind == TypeKind::Matrix;
    };
    if (op == Op::Select || op == Op::Transpose || view_.arg_count(value) == 0) return true;
    if (!is_float(value) && !is_float(view_.arg(value, 0))) return true;
    const bool is_exact = traits(op).is_lanewise && !traits(op).is_approximate && op != Op::GlslFma;
    return !keeps_floats_ && (is_exact || !view_.attrs(value).has(Attrs::kNoContraction));
}

Cells Lowering::compute(Ref value) {
    const Op op = view_.op(value);
    switch (op) {
    case Op::Phi: return merge(value.index());
    case Op::Load: return view_.effect(value) <= Effect::Reads ? load(view_.arg(value, 0)) : Cells{};
    case Op::Bitcast:
    case Op::CopyObject:
    case Op::CopyLogical:
    case Op::CompositeConstruct:
    case Op::CompositeExtract:
    case Op::CompositeInsert:
    case Op::VectorExtractDynamic:
    case Op::VectorShuffle: return move(value);
    default: break;
    }
    if (view_.effect(value) > Effect::Partial || !may_compute(value)) return {};
    if (!traits(op).is_lanewise) return formula(value);
    Cells result;
    for (Index lane = 0; lane < size_of(view_.type_of(value)); ++lane) {
        Cells args;
        for (const Ref arg : view_.args(value)) args.push_back(cell(arg, lane));
        result.push_back(maker_.apply(op, args));
    }
    return result;
}

void Lowering::visit(Index index) {
    const Inst& inst = view_.function()[index];
    const Index size = size_of(inst.type);
    was_out_of_bounds_ = false;
    Cells result = size == 0 || inst.attrs.pinned() ? Cells{} : compute(Ref::local(index));
    if (result.size() != size || std::ranges::count(result, Cell::Unknown) == size) result.clear();
    values_[index] = std::move(result);
}

}  // namespace whittle::hoist
