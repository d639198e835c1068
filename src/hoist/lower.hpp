// Works out, scalar by scalar, which values of a function the host can compute: the pure functions of
// constants and of what lies at fixed places in uniform blocks and push constants. Only 32-bit numbers and
// booleans qualify.
#pragma once

#include "hoist/maker.hpp"
#include "ir/decorations.hpp"
#include "ir/view.hpp"

namespace whittle::hoist {

/// The variables that the host can read, by their `Ref::bits`.
using Sources = std::map<std::uint32_t, spirv::DescriptorPlace>;

/// Where a variable is bound, if it is.
std::optional<spirv::DescriptorPlace> place_of(const ir::Decorations& decorations, ir::Ref variable);
/// The push constants, and the blocks that are uniform or at one of the places in `also`. No array of blocks.
Sources find_sources(const ir::Module& module, const ir::Decorations& decorations,
                     std::span<const spirv::DescriptorPlace> also = {});

/// How the constructs of a swept function nest.
struct Nesting {
    explicit Nesting(const ir::Function& function);

    std::vector<ir::Index> region;  ///< by instruction: the marker that begins the region around it, or 0
    std::vector<ir::Index> opener;  ///< by marker and phi: the first marker of its construct
    std::vector<std::vector<ir::Index>> jumps;  ///< by marker: those to it, in order
};

class Lowering {
public:
    /// With `keeps_floats`, float arithmetic is unknown.
    Lowering(Maker& maker, const ir::View& view, const ir::Decorations& decorations, const Sources& sources,
             bool keeps_floats);

    /// Works out an instruction from what is known of its operands now. A phi of a loop is unknown.
    void visit(ir::Index index);
    /// Empty if nothing is known of it.
    Cells cells(ir::Ref value) const;
    Cell cell(ir::Ref value, ir::Index lane = 0) const;
    void set(ir::Index index, Cells cells) { values_[index] = std::move(cells); }

    /// Whether the construct takes the region after `marker`, by its own condition.
    Cell takes(ir::Index marker);
    /// Whether the last instruction read past the end of an array.
    bool was_out_of_bounds() const { return was_out_of_bounds_; }
    const Nesting& nesting() const { return nesting_; }

private:
    /// A part of a block.
    struct Part {
        ir::Ref type;
        std::uint64_t offset = 0;
        std::uint32_t matrix_stride = 0;
        bool is_row_major = false;
    };

    ir::Index size_of(ir::Ref type, ir::Index depth = 0) const;
    Cells padded(ir::Ref value) const;
    bool step_into(Part& part, ir::Index index) const;
    bool locate(ir::Ref pointer, Part& part, ir::Index depth);
    void read(spirv::DescriptorPlace place, const Part& part, Cells& out);
    Cells load(ir::Ref pointer);
    Cells move(ir::Ref value);
    Cells formula(ir::Ref value);
    Cells compute(ir::Ref value);
    bool may_compute(ir::Ref value) const;
    Cell reaches(ir::Index jump, ir::Index construct);
    Cells merge(ir::Index phi);

    Maker& maker_;
    const ir::View view_;
    ir::Module& module_;
    const ir::Decorations& decorations_;
    const Sources& sources_;
    const Nesting nesting_;
    bool keeps_floats_;
    bool was_out_of_bounds_ = false;
    std::vector<Cells> values_;
    mutable std::map<std::uint32_t, ir::Index> sizes_;  // by type
};

}  // namespace whittle::hoist
