// What a driver knows once it has the specialization constants and has unrolled the loops that they bound.
#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

class FixedValues {
public:
    explicit FixedValues(const ir::View& view);

    /// Whether a value is then a constant. A pointer into a variable is, if all its indices are.
    bool contains(ir::Ref value) const { return !value.is_local() || is_fixed_[value.index()] != 0; }
    /// Whether the count of a loop is then a constant that is small enough for it to be unrolled.
    bool is_unrolled(ir::Index loop) const { return is_fixed_[loop] != 0; }

private:
    std::vector<std::uint8_t> is_fixed_;
};

}  // namespace whittle::analysis
