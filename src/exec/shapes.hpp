// Where the scalars of a type lie: in registers, and in a buffer.
#pragma once

#include "exec/machine.hpp"
#include "ir/decorations.hpp"

#include <unordered_map>

namespace whittle::exec {

using ir::Ref;

/// What a buffer's decorations say of the matrix or vector being pointed to.
struct Strides {
    std::uint32_t matrix = 0;
    bool is_row_major = false;
};

/// A cooperative matrix. Its elements are dealt to the invocations of its scope in turn, row by row.
struct SharedMatrix {
    Index rows = 0;
    Index columns = 0;
    Index scope = 1;  ///< how many invocations share it
    bool is_of_subgroup = false;

    Index elements() const { return rows * columns; }
    /// How many each invocation holds. Some of the last may be beyond `elements()`.
    Index length() const { return (elements() + scope - 1) / scope; }
};

/// The cells of a tensor layout are these rows, each with a word for each dimension, and then the clamp
/// value.
enum class LayoutRow : std::uint8_t { Block, Size, Stride, Offset, Span, Clamp };
/// Those of a view end in the four words of its clip.
enum class ViewRow : std::uint8_t { Size, Stride, Clip };

class Shapes {
public:
    explicit Shapes(const ir::Module& module) : decorations(module), module_(module) {}

    /// As the module describes it, but a cooperative matrix is an array of one invocation's elements.
    ir::Type type(Ref type) const;
    Ref element_type(Ref composite, Index index) const;
    std::optional<SharedMatrix> shared_matrix(Ref type) const;
    /// The value of an operand of a type.
    Index parameter(Ref type, Index index) const;

    /// A type's scalars in order, their slots counted from 0. Throws Unsupported for a type that has no such
    /// form.
    const Cells& cells(Ref type);
    Index slots(Ref type);
    /// How many cells come before an element or member.
    Index first_cell(Ref type, Index element);

    /// The distance in bytes between elements; `strides` is that of the composite.
    std::uint32_t stride(Ref type, Strides strides) const;
    std::uint32_t member_offset(Ref type, Index member) const;
    Strides member_strides(Ref type, Index member) const;
    /// The byte offset of each of `cells(type)`.
    void list_offsets(Ref type, Strides strides, std::uint32_t base,
                      std::vector<std::uint32_t>& offsets) const;

    const ir::Decorations decorations;
    Index group_size = 1;  ///< to be set before a cooperative matrix is met

private:
    /// How many words stand for a value of an opaque type; 0 if it has no such form.
    Index opaque_words(Ref type) const;

    const ir::Module& module_;
    std::unordered_map<std::uint32_t, Cells> cells_;
};

}  // namespace whittle::exec
