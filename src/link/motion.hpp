// Work that a fragment shader does on flat inputs is done for each vertex instead, if its results take no
// more components than the inputs that they replace. Under --fast-math, so is work that commutes with
// interpolation.
//
//   flat in vec3 edge;  use(length(edge));   =>   flat in float size;  use(size);
#pragma once

#include "link/uniforms.hpp"

#include <map>

namespace whittle::link {

class Motion {
public:
    /// An instruction of the consumer's entry point that becomes an input.
    struct Result {
        Index index = 0;
        LaneMask lanes = 0;
        Qualifiers qualifiers = 0;
    };

    /// `is_free` is by the consumer's variable. `needed` has the lanes that the entry point needs of each
    /// instruction, and loses those that it will not need any more.
    Motion(Seam& seam, const Accesses& loads, const std::vector<bool>& is_free,
           std::vector<LaneMask>& needed);

    /// Computes the results in the producer. `output` gives the lanes of one of its leaves.
    std::vector<Ref> compute(ir::Builder& out, const std::function<Scalars(Index)>& output) const;

    std::vector<Result> results;

private:
    struct Item {
        enum Kind : std::uint8_t { Stays, Steady, Varies };
        Kind kind = Stays;
        Qualifiers qualifiers = 0;
        Index group = 0;  ///< an instruction that shares an input with it, or itself
        const Access* load = nullptr;
        bool moves = false;
    };

    void classify(Index index);
    bool is_linear(Index index) const;
    Index group_of(Index index);
    void choose(std::vector<LaneMask>& needed);

    Seam& seam_;
    const ir::View view_;
    std::vector<Item> items_;  ///< by instruction
    std::map<Index, UniformPath> uniforms_;
};

}  // namespace whittle::link
