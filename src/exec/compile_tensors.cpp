// Tensor layouts and views, and the cooperative matrices that are loaded and stored through them, as
// SPV_NV_tensor_addressing and SPV_NV_cooperative_matrix2 define them.
#include "exec/compiler.hpp"

#include <bit>

namespace whittle::exec {
namespace {

constexpr Index kMostDimensions = 5;
using Coordinates = std::array<std::uint32_t, kMostDimensions>;

enum class ClampMode : std::uint8_t { Undefined, Constant, ToEdge, Repeat, Mirror };
/// What becomes of one element.
enum class Fate : std::uint8_t { Accessed, Skipped, Clamped, Undefined };

template <class Row>
Index place_of(Row row, Index dimensions, Index dimension = 0) {
    return static_cast<Index>(row) * dimensions + dimension;
}

/// One lane's values of a layout or a view.
struct Words {
    Machine& machine;
    const Cells& cells;
    Index dimensions;
    Index lane;

    std::uint32_t operator()(auto row, Index dimension) const {
        return machine.reg(cells[place_of(row, dimensions, dimension)].slot)[lane];
    }
};

struct Addressing {
    SharedMatrix matrix;
    Cells layout;
    Index dimensions = 0;
    ClampMode clamp = ClampMode::Undefined;
    Cells view;  // empty if there is none
    bool view_has_sizes = false;
    std::vector<Index> permutation;
};

struct Element {
    Fate fate = Fate::Accessed;
    std::uint32_t index = 0;  // of its block
    Coordinates block{};
    Coordinates within{};
};

/// From an element of the matrix to its place within the layout's span.
Element pass_view(const Addressing& how, const Words& layout, std::uint32_t number) {
    const auto dimensions = static_cast<Index>(how.permutation.size());
    const Words view{layout.machine, how.view, dimensions, layout.lane};
    const std::uint32_t row = number / how.matrix.columns - view(ViewRow::Clip, 0);
    const std::uint32_t column = number % how.matrix.columns - view(ViewRow::Clip, 2);
    if (row >= std::min(view(ViewRow::Clip, 1), how.matrix.rows) ||
        column >= std::min(view(ViewRow::Clip, 3), how.matrix.columns))
        return {Fate::Skipped};
    const auto size = [&](Index i) {
        return how.view_has_sizes ? view(ViewRow::Size, i) : layout(LayoutRow::Span, i);
    };
    Coordinates at{};
    std::uint32_t rest = row * std::min(how.matrix.columns, view(ViewRow::Clip, 3)) + column;
    for (Index i = dimensions; i-- > 0;) {
        const Index dimension = how.permutation[i];
        if (size(dimension) == 0) return {Fate::Undefined};
        at[dimension] = rest % size(dimension);
        rest /= size(dimension);
    }
    Element element;
    for (Index i = dimensions, packed = 1; i-- > 0; packed *= size(i))
        element.index += at[i] * (how.view_has_sizes ? view(ViewRow::Stride, i) : packed);
    return element;
}

std::int64_t clamped(std::int64_t at, std::int64_t size, ClampMode mode) {
    if (mode == ClampMode::ToEdge || size == 1) return std::clamp<std::int64_t>(at, 0, size - 1);
    const std::int64_t period = mode == ClampMode::Repeat ? size : 2 * size - 2;
    at = (at % period + period) % period;
    return at < size ? at : period - at;
}

Element locate_element(const Addressing& how, const Words& layout, std::uint32_t number) {
    if (number >= how.matrix.elements()) return {Fate::Skipped};
    Element element = how.view.empty() ? Element{Fate::Accessed, number} : pass_view(how, layout, number);
    std::uint32_t rest = std::exchange(element.index, 0);
    for (Index i = how.dimensions; element.fate == Fate::Accessed && i-- > 0;) {
        const std::uint32_t span = layout(LayoutRow::Span, i);
        const std::uint32_t size = layout(LayoutRow::Size, i);
        const std::uint32_t block = layout(LayoutRow::Block, i);
        if (span == 0 || block == 0) return {Fate::Undefined};
        std::int64_t at = static_cast<std::int32_t>(rest % span + layout(LayoutRow::Offset, i));
        rest /= span;
        if (at < 0 || at >= size) {
            if (how.clamp == ClampMode::Constant) return {Fate::Clamped};
            if (how.clamp == ClampMode::Undefined || size == 0) return {Fate::Undefined};
            at = clamped(at, size, how.clamp);
        }
        element.block[i] = static_cast<std::uint32_t>(at / block);
        element.within[i] = static_cast<std::uint32_t>(at % block);
        element.index += element.block[i] * layout(LayoutRow::Stride, i);
    }
    return element;
}

/// The cells that one step fills for one of each lane's elements.
struct Located {
    Cell address;
    Cell is_accessed;
    Cell is_clamped;
    Cells block;
    Cells within;
};

std::function<void(Machine&)> locate_step(const Addressing& how, Cell number, Cell base, Index bytes,
                                          const Located& out) {
    return [=](Machine& machine) {
        for (const Cells& cells : {Cells{base}, how.layout, how.view}) {
            for (const Cell cell : cells) machine.require_defined(cell);
        }
        machine.for_active([&](Index lane) {
            const Element element = locate_element(how, {machine, how.layout, how.dimensions, lane},
                                                   machine.reg(number.slot)[lane]);
            const std::uint64_t from = machine.reg(base.slot)[lane];
            const std::uint64_t offset =
                element.fate == Fate::Undefined || from == kNowhere
                    ? kNowhere
                    : std::min<std::uint64_t>(from + std::uint64_t{element.index} * bytes, kBeyond);
            machine.set(out.address, lane, machine.get(base, lane) - from + offset);
            machine.set(out.is_accessed, lane,
                        element.fate == Fate::Accessed || element.fate == Fate::Undefined ? 1 : 0);
            machine.set(out.is_clamped, lane, element.fate == Fate::Clamped ? 1 : 0);
            for (Index i = 0; i < out.block.size(); ++i) {
                machine.set(out.block[i], lane, element.block[i]);
                machine.set(out.within[i], lane, element.within[i]);
            }
        });
    };
}

/// The bytes of a type in a buffer, with the padding that brings the next one into line.
Index block_bytes(Shapes& shapes, Ref type) {
    std::vector<std::uint32_t> offsets;
    shapes.list_offsets(type, {}, 0, offsets);
    Index end = 0;
    Index alignment = 1;
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const Index bytes = shapes.cells(type)[i].width / 8U;
        end = std::max(end, offsets[i] + bytes);
        alignment = std::max(alignment, bytes);
    }
    return (end + alignment - 1) / alignment * alignment;
}

}  // namespace

Cells Compiler::compile_tensor_layout(std::string_view name, Ref type) {
    const Index dimensions = shapes_.parameter(type, 0);
    const bool is_new = name.starts_with("Create");
    Cells result = is_new ? Cells(shapes_.cells(type).size(), word(0)) : arg(0);
    const auto at = [&](LayoutRow row, Index i) -> Cell& { return result[place_of(row, dimensions, i)]; };
    for (Index i = dimensions; i-- > 0;) {
        if (is_new) {
            at(LayoutRow::Block, i) = word(1);
        } else if (name == "TensorLayoutSetBlockSizeNV") {
            at(LayoutRow::Block, i) = arg(1 + i)[0];
        } else if (name == "TensorLayoutSetStrideNV") {
            at(LayoutRow::Stride, i) = arg(1 + i)[0];
        } else if (name == "TensorLayoutSetClampValueNV") {
            at(LayoutRow::Clamp, 0) = arg(1)[0];
        } else if (name == "TensorLayoutSliceNV") {
            at(LayoutRow::Offset, i) = apply(Op::IAdd, {at(LayoutRow::Offset, i), arg(1 + 2 * i)[0]});
            at(LayoutRow::Span, i) = arg(2 + 2 * i)[0];
        } else if (name == "TensorLayoutSetDimensionNV") {
            at(LayoutRow::Size, i) = at(LayoutRow::Span, i) = arg(1 + i)[0];
            at(LayoutRow::Offset, i) = word(0);
            at(LayoutRow::Stride, i) = word(1);
            if (i + 1 == dimensions) continue;
            const Cell block = at(LayoutRow::Block, i + 1);
            const Cell padded =
                apply(Op::IAdd, {at(LayoutRow::Size, i + 1), apply(Op::ISub, {block, word(1)})});
            at(LayoutRow::Stride, i) =
                apply(Op::IMul, {at(LayoutRow::Stride, i + 1), apply(Op::UDiv, {padded, block})});
        } else {
            unsupported(code_.sites[site_].op);
        }
    }
    return result;
}

Cells Compiler::compile_tensor_view(std::string_view name, Ref type) {
    const Index dimensions = shapes_.parameter(type, 0);
    const bool is_new = name.starts_with("Create");
    Cells result = is_new ? Cells(shapes_.cells(type).size(), word(0)) : arg(0);
    const auto at = [&](ViewRow row, Index i) -> Cell& { return result[place_of(row, dimensions, i)]; };
    if (is_new) {
        at(ViewRow::Clip, 1) = at(ViewRow::Clip, 3) = word(0xFFFFFFFF);
    } else if (name == "TensorViewSetClipNV") {
        for (Index i = 0; i < 4; ++i) at(ViewRow::Clip, i) = arg(1 + i)[0];
    } else if (name == "TensorViewSetStrideNV") {
        for (Index i = 0; i < dimensions; ++i) at(ViewRow::Stride, i) = arg(1 + i)[0];
    } else if (name == "TensorViewSetDimensionNV") {
        Cell packed = word(1);
        for (Index i = dimensions; i-- > 0;) {
            at(ViewRow::Size, i) = arg(1 + i)[0];
            at(ViewRow::Stride, i) = std::exchange(packed, apply(Op::IMul, {packed, arg(1 + i)[0]}));
        }
    } else {
        unsupported(code_.sites[site_].op);
    }
    return result;
}

Cells Compiler::compile_tensor_access(bool stores, Ref type) {
    constexpr Index kHasView = 1;
    constexpr Index kHasDecoder = 2;
    constexpr Index kMemoryOperandsWithParameter = 0x1A;
    const Ref layout_type = view_->type_of(args_[2]);
    Addressing how{shared_matrix(view_->type_of(args_[1])),
                   arg(2),
                   shapes_.parameter(layout_type, 0),
                   static_cast<ClampMode>(shapes_.parameter(layout_type, 1)),
                   {},
                   false,
                   {}};
    if (stores && how.clamp != ClampMode::Undefined) how.clamp = ClampMode::Constant;
    Index next = 4 + static_cast<Index>(std::popcount(literal(3) & kMemoryOperandsWithParameter));
    const Index operands = literal(next++);
    if ((operands & kHasView) != 0) {
        const Ref view_type = view_->type_of(args_[next]);
        how.view = arg(next++);
        how.view_has_sizes = shapes_.parameter(view_type, 1) != 0;
        for (Index i = 0; i < shapes_.parameter(view_type, 0); ++i)
            how.permutation.push_back(shapes_.parameter(view_type, 2 + i));
    }
    // A function that decodes vectors is another way to the same values, which a device need not take.
    const Ref decoder = (operands & kHasDecoder) != 0 ? args_[next] : Ref();
    if (value(args_[0]).space != Space::Buffer || how.dimensions > kMostDimensions ||
        how.permutation.size() > kMostDimensions)
        unsupported(code_.sites[site_].op);
    const Cells elements = stores ? arg(1) : fresh(type);
    if (!stores) copy(elements, arg(1));
    Index bytes = elements[0].width / 8U;
    if (decoder) {
        code_.decodes_blocks = true;
        bytes = block_bytes(shapes_, module_.type(module_.function(decoder)[1].type).element);
    }
    const Cells numbers = element_numbers(how.matrix);
    for (std::size_t i = 0; i < elements.size(); ++i) {
        Located located{fresh(TypeKind::Int, 64), fresh(TypeKind::Bool, 1), fresh(TypeKind::Bool, 1), {}, {}};
        for (Index k = 0; decoder && k < how.dimensions; ++k) {
            located.block.push_back(fresh(TypeKind::Int, 32));
            located.within.push_back(fresh(TypeKind::Int, 32));
        }
        emit(locate_step(how, numbers[i], arg(0)[0], bytes, located));
        if (decoder) {
            when(located.is_accessed, [&] {
                copy({elements[i]}, call(decoder, {{located.address}, located.block, located.within}));
            });
        } else {
            access_element(stores, located.address, located.is_accessed, elements[i]);
        }
        if (stores || how.clamp != ClampMode::Constant) continue;
        when(located.is_clamped, [&] {
            copy({elements[i]}, {convert(Op::UConvert, how.layout.back(), TypeKind::Int, elements[i].width)});
        });
    }
    return stores ? Cells{} : elements;
}

}  // namespace whittle::exec
