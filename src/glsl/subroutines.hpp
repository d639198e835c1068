// Checks the subroutines of a stage's source files against each other, and numbers them.
#pragma once

#include "glsl/compile.hpp"
#include "glsl/syntax.hpp"
#include "spirv/subroutines.hpp"

#include <map>

namespace whittle::glsl {

using Units = std::vector<Unit>;

/// The integer constant expressions that subroutines depend on: indices, locations and array lengths.
class Constants {
public:
    struct Entry {
        const Unit* unit;
        Range range;
        std::optional<std::int64_t> value;  ///< known at once for a literal; glslang works out the others
    };

    explicit Constants(const Units& units);
    /// Throws Error if the expression has no value, or one below `least`.
    std::uint32_t value(const Unit& unit, Range range, std::uint32_t least) const;

    std::vector<Entry> entries;

private:
    void add(const Unit& unit, Range range);
    void add(const Unit& unit, const Signature& signature);

    std::map<std::pair<const Unit*, std::size_t>, std::size_t> by_place_;
};

/// Throws Error if a name of a subroutine type or uniform has another meaning too.
void check_names(const Units& units);

/// Throws Error.
spirv::Subroutines link_subroutines(const Units& units, const Constants& constants,
                                    std::vector<Diagnostic>& warnings);

/// Fixes the locations that `--bind` names. Throws Error.
void bind_subroutines(const std::vector<Bind>& binds, spirv::Subroutines& table);

/// An error at a call that may lead back to its caller. It goes by names alone, so overloads can mislead it.
std::optional<Diagnostic> suspect_recursion(const Units& units, const spirv::Subroutines& table);

}  // namespace whittle::glsl
