// Which float operations a `precise` value rests on. glslang gives NoContraction to the operators and to
// `dot`, but to no other built-in function, and to nothing in a function that is called.
#pragma once

#include "spirv/binary.hpp"

#include <unordered_set>

namespace whittle::spirv {

struct DeclaredPrecise {
    std::unordered_set<std::uint32_t> ids;      ///< of variables, parameters and functions
    std::unordered_set<std::uint32_t> structs;  ///< the types that have such a member
};

/// The results of the unmarked float operations that feed a marked one, or what is declared precise. It
/// ignores the order of loads and stores, so it may find too many. Throws Error.
Words find_precise(const Binary& binary, const DeclaredPrecise& declared);

/// For a module whose source is not at hand: the built-in functions among those, and every Fma, since a
/// precise value may be made of nothing else. Throws Error.
Words guess_precise_built_ins(const Binary& binary);

}  // namespace whittle::spirv
