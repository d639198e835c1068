// Two shaders as terms over the same inputs.
#pragma once

#include "check/plan.hpp"
#include "prove/interpreter.hpp"

namespace whittle::prove {

/// Two shaders as they are written, with their specialization constants.
struct Pair {
    /// Throws Unsupported.
    Pair(const check::Shader& a, const check::Shader& b);

    std::array<const check::Shader*, 2> shaders;
    std::array<ir::Module, 2> modules;
    /// The entry points that are being compared, as indices.
    std::array<std::size_t, 2> entries{};
    std::uint8_t float_flags = 0;  ///< see Reading
    bool has_loops = false;
    bool has_barriers = false;

    std::string entry_name(std::size_t side, std::size_t entry) const;
};

struct Encoding {
    /// Throws Unsupported, NeedsConstants and Exhausted.
    Encoding(Pair& pair, Reading reading, Overlap overlap, Budget& budget);

    Terms terms;
    Memory memory;
    Behaviour a;
    Behaviour b;
    std::map<Term, Term> narrowed;  ///< see narrow_inputs
};

}  // namespace whittle::prove
