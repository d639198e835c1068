// Lowers subroutines to plain GLSL. Each uniform becomes a function that picks a candidate:
//
//   subroutine uniform T u[2];     =>   R whittleCallu(const int i0, const P p0);
//   u[i](x)                        =>   whittleCallu(int(i), x)
//
// Its body goes at the end of the file, where all candidates are declared:
//
//   R r;  switch (selector(i0)) { case 1u: r = g(p0); break;  default: r = f(p0); break; }  return r;
#pragma once

#include "glsl/subroutines.hpp"

namespace whittle::glsl {

/// Edits the declarations and uses in place.
void lower_uses(Unit& unit);

/// Gives each of the `misordered_functions` a wrapper, which takes its name and reads its arguments in order.
void order_arguments(Units& units);

/// For the end of each unit: the selectors, and the bodies of the dispatchers that it is the first to
/// declare.
std::vector<std::string> dispatchers(const Units& units, const Constants& constants,
                                     const spirv::Subroutines& table);

/// In place of those: code that stores each unknown constant in a variable named `kProbePrefix` and its
/// number.
std::vector<std::string> probes(const Units& units, const Constants& constants);
inline constexpr std::string_view kProbePrefix = "whittleProbe";

/// Before the name of a selector's specialization constant.
inline constexpr std::string_view kSelectorPrefix = "whittleSelector";

/// Before the names that stand for a uniform and a type.
inline constexpr std::string_view kCallPrefix = "whittleCall";
inline constexpr std::string_view kTypePrefix = "whittleType";

}  // namespace whittle::glsl
