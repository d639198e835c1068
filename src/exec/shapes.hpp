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

class Shapes {
public:
    explicit Shapes(const ir::Module& module) : decorations(module), module_(module) {}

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

private:
    const ir::Module& module_;
    std::unordered_map<std::uint32_t, Cells> cells_;
};

}  // namespace whittle::exec
