// The loads and stores of a stage's inputs or outputs: finding them, and rewriting them lane by lane.
#pragma once

#include "analysis/lanes.hpp"
#include "ir/rewriter.hpp"
#include "link/interface.hpp"

namespace whittle::link {

using analysis::LaneMask;
/// A scalar for each lane of a leaf; none where there is nothing.
using Scalars = std::array<Ref, kLanes>;

/// A load or a store whose indices, but for the vertex's, are constants.
struct Access {
    Index function = 0;
    Index index = 0;
    Index variable = 0;
    Ref vertex;
    Ref type;                   ///< of what is read or written
    Index leaf = 0;             ///< the first
    std::optional<Index> lane;  ///< if it is one lane of a vector
    bool is_store = false;
};

struct Usage {
    bool is_read = false;
    bool is_written = false;
    bool is_irregular = false;  ///< it has other accesses too, such as one with a variable index
};

struct Accesses {
    Accesses(ir::Module& module, const Interface& interface);

    std::vector<Access> all;   ///< in the order of the code
    std::vector<Usage> usage;  ///< by variable
};

/// By leaf: the lanes that the accesses read. `needed` is by function, and is filled in where it is empty.
std::vector<LaneMask> read_lanes(ir::Module& module, const Interface& interface, const Accesses& accesses,
                                 std::vector<std::vector<LaneMask>>& needed);

/// The scalar or vector type of another module, in this one.
Ref carry_type(const ir::Type& type, ir::Module& to);
/// A scalar or a vector of `type`. A lane that is missing is undefined.
Ref join(ir::Builder& out, Ref type, const Scalars& lanes);
Scalars split(ir::Builder& out, Ref value);

/// Hands each access of the chosen variables to `read` or `write`.
class AccessRewriter : public ir::Rewriter {
public:
    /// `chosen` is by variable.
    AccessRewriter(ir::Builder& out, const ir::Function& source, const Accesses& accesses,
                   const std::vector<bool>& chosen);

protected:
    void visit(Index index) override;
    /// `lanes` come as the access itself gives them, and may be replaced.
    virtual void read(const Access& access, Index leaf, Scalars& lanes) = 0;
    virtual void write(const Access& /*access*/, Index /*leaf*/, const Scalars& /*lanes*/) {}

    std::vector<const Access*> accesses_;  ///< by instruction

private:
    Ref read_part(const Access& access, Ref value, Index& leaf);
    void write_part(const Access& access, Ref value, Index& leaf);
};

}  // namespace whittle::link
