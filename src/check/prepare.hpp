// Edits that turn two real modules into two that one job can run. Both get the same.
#pragma once

#include "check/constants.hpp"

namespace whittle::check {

struct Prepared {
    std::shared_ptr<const std::array<Shader, 2>> shaders;
    std::map<Slot, Slot> origins;  ///< of the bindings that were moved

    /// Makes a report on `shaders` speak of the modules as they were given.
    Report restore(Report report) const;
};

/// Where one binding is declared as several kinds of resource, as the heaps of Direct3D 12 are, each kind
/// after the first moves to a binding of its own. A workgroup size that has no default of its own takes that
/// of the constant with the same id.
Prepared prepare(const Shader& a, const Shader& b);

/// Checks each entry point of `a` that the options allow against its namesake, prepared and by itself.
Report check_each_entry(const Shader& a, const Shader& b, const CheckOptions& options, const Checker& check);

}  // namespace whittle::check
